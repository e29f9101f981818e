"""How far two sets of labels on the same pictures agree."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from scopeline_models.datasets.example import HALF, Example
from scopeline_models.datasets.images import read_image
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.names import folded
from scopeline_models.errors import ScopelineError
from scopeline_models.evaluation.intervals import Figure, bootstrap
from scopeline_models.evaluation.metrics import Confusion
from scopeline_models.evaluation.results import Agreement
from scopeline_models.parallel import in_parallel
from scopeline_models.progress import Progress


def agreement(first: LabelledSet, second: LabelledSet, progress: Progress) -> dict[str, Agreement]:
    """The sets have the same classes. A class counts in a picture where both have labelled it."""
    pairs = _pairs(first.examples, second.examples)
    counted: dict[str, list[tuple[str, Confusion]]] = defaultdict(list)
    for done, counts in enumerate(in_parallel(_compared, pairs), start=1):
        one, other = pairs[done - 1]
        for index, name in enumerate(first.classes):
            if one.labelled[index] and other.labelled[index]:
                counted[name].append((one.group, counts[index]))
        progress("Comparing labels", done, len(pairs))
    if not counted:
        raise ScopelineError(
            "The two sets of labels have no picture and class in common; check the files' names."
        )
    return {name: _summed(rows) for name, rows in counted.items()}


def _pairs(first: Sequence[Example], second: Sequence[Example]) -> list[tuple[Example, Example]]:
    """By file, else by case and name, else by a name that only one picture on each side has."""
    found: dict[int, Example] = {}
    for key in (
        lambda e: e.image.resolve(),
        lambda e: (folded(e.case), folded(e.image.stem)),
        lambda e: folded(e.image.stem),
    ):
        others = {key(example): example for example in second}
        uses = Counter(map(key, [*first, *second]))
        for index, example in enumerate(first):
            if uses[key(example)] == 2 and key(example) in others:
                found.setdefault(index, others[key(example)])
    return [(first[index], found[index]) for index in sorted(found)]


def _compared(pair: tuple[Example, Example]) -> list[Confusion]:
    height, width = read_image(pair[0].image).shape[:2]
    one, other = (example.planes((width, height)) > HALF for example in pair)
    return list(map(Confusion.of, one, other))


def _summed(rows: list[tuple[str, Confusion]]) -> Agreement:
    groups, counts = [group for group, _ in rows], [count for _, count in rows]
    table = np.array([list(vars(count).values()) for count in counts], float)
    presence = Confusion.of(table[:, 0] + table[:, 1] > 0, table[:, 0] + table[:, 2] > 0)
    return Agreement(
        frames=len(rows),
        kappa=sum(counts, Confusion()).kappa,
        kappa_interval=bootstrap(table, groups, lambda sums: Confusion(*map(int, sums)).kappa),
        presence_kappa=presence.kappa,
        dice=Figure.of([count.dice for count in counts], groups),
    )
