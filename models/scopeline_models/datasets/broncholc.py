"""Reads the layout in which BM-BronchoLC (Vu et al., 2024) is published."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Size
from scopeline_models.datasets import airway
from scopeline_models.datasets.choices import AirwayFindings, Part, Unlisted
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.exports.reading import MALFORMED, check_size
from scopeline_models.datasets.findings import Findings
from scopeline_models.datasets.images import IMAGE_SUFFIXES, files_below, read_image
from scopeline_models.datasets.names import counted, label_key, some_of
from scopeline_models.datasets.rules import Rules
from scopeline_models.datasets.saved_split import file_digest
from scopeline_models.datasets.splits import evenly
from scopeline_models.errors import ScopelineError, SeveralFaults

ANNOTATIONS, LABELS, OBJECTS = FILES = "annotation.json", "labels.json", "objects.json"
_FARTHEST = 2**20  # A point may lie outside its picture, but OpenCV overflows far beyond it.
_TRIED_FOR_COLOUR = 15
_OTHER_UNION = "finding"
Ring = NDArray[np.int32]


@dataclass(frozen=True)
class Outlines:
    """Each class's polygons. As the authors fill them: on whole pixels, with their edges."""

    rings: tuple[tuple[Ring, ...], ...]

    def planes(self, size: Size) -> NDArray[np.uint8]:
        planes = np.zeros((len(self.rings), *size[::-1]), np.uint8)
        for plane, rings in zip(planes, self.rings, strict=True):
            for ring in rings:  # One at a time, or a polygon that is listed twice would cancel.
                cv2.fillPoly(plane, [ring], 255)
        return planes


@dataclass(frozen=True)
class Release:
    classes: tuple[str, ...]
    union: str
    examples: list[Example]


@dataclass(frozen=True)
class _Frame:
    example: Example
    drawn: list[tuple[str, Ring]]


def is_group(folder: Path) -> bool:
    return (folder / ANNOTATIONS).is_file() and any((folder / f).is_file() for f in FILES[1:])


def groups_in(path: Path) -> Iterator[Path]:
    """Such as Lung_cancer. Unzipping may have put each inside a folder of its own name."""
    if path.is_file():
        yield from [path.parent] * (path.name in FILES and is_group(path.parent))
        return
    for pattern in ("", "*/", "*/*/", "*/*/*/"):
        found = (file.parent for file in sorted(path.glob(pattern + ANNOTATIONS)))
        yield from (group for group in found if is_group(group) and "__MACOSX" not in group.parts)


def read_release(groups: Mapping[Path, Part | None], rules: Rules, findings: Findings) -> Release:
    """A picture without a polygon of the chosen classes is unlabelled, as it is for the authors."""
    findings.remarks.append(f"Read as BM-BronchoLC: {some_of(list(groups))}.")
    listed = (f for group, part in groups.items() for f in _frames(group, part, rules, findings))
    frames = list({frame.example.image.absolute(): frame for frame in listed}.values())
    if findings.faults:
        raise SeveralFaults(findings.all_faults)
    names = {label_key(name): name for frame in frames for name, _ in frame.drawn}
    classes, chosen = _classes(list(names.values()), rules, findings)
    keys, examples = list(map(label_key, classes)), []
    for frame in frames:
        rings = tuple(
            tuple(ring for name, ring in frame.drawn if label_key(name) == key) for key in keys
        )
        if rules.merged:
            rings = (tuple(ring for own in rings for ring in own),)
        known = any(rings) or rules.unlisted_in(frame.example.case) is Unlisted.CLEAR
        stated = None if rules.merged else rules.labelled_in(frame.example.case, classes)
        labelled = tuple(known and (stated is None or n in stated) for n in range(len(rings)))
        examples.append(replace(frame.example, truth=Outlines(rings), labelled=labelled))
    examples = _in_true_colour(_with_patients_joined(examples, findings), findings)
    union = airway.UNIONS[chosen] if chosen else _OTHER_UNION
    return Release((union,) if rules.merged else classes, union, examples)


def _frames(group: Path, part: Part | None, rules: Rules, findings: Findings) -> Iterator[_Frame]:
    names = dict(_entries(group / LABELS, lambda e: (str(e["id"]), str(e["name"]).strip())))
    drawn: dict[str, list[tuple[str, Ring]]] = defaultdict(list)
    for image, labels, ring in _entries(group / ANNOTATIONS, _polygon):
        if unknown := [label for label in labels if label not in names]:
            raise ScopelineError(
                f"{group / ANNOTATIONS} uses the label {unknown[0]}, which {LABELS} lacks; "
                "take both from one release."
            )
        classes = (rules.unmerged_name(airway.respelt(names[label])) for label in labels)
        drawn[image] += ((name, ring) for name in classes if name and len(ring))

    files: dict[str, list[Path]] = defaultdict(list)
    for file in files_below(group, IMAGE_SUFFIXES):
        files[file.stem].append(file)
    listed = [frame for patient in _entries(group / OBJECTS, _listed) for frame in patient]
    for patient, video, image in dict.fromkeys(listed):
        own = [file for file in files[image] if file.parent.name == video] or files[image]
        if own:
            yield _Frame(Example(own[0], video, part=part, patient=patient), drawn.get(image, []))
        elif drawn.get(image):
            findings.missing(f"{image}.png", group / ANNOTATIONS, rules)
    if strays := sorted(drawn.keys() - {image for *_, image in listed}):
        findings.remarks.append(
            f"Left out, since {group / OBJECTS} gives them no patient: "
            f"{counted(len(strays), 'picture')} ({some_of(strays)})."
        )


def _entries[T](path: Path, read: Callable[[Any], T]) -> list[T]:
    if not path.is_file():
        raise ScopelineError(f"{path} is missing; each group needs {', '.join(FILES)}.")
    try:
        check_size(path.stat().st_size)
        return list(map(read, json.loads(path.read_bytes())))
    except MALFORMED as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ScopelineError(f"Cannot read {path} ({cause}); unzip it again.") from None


def _polygon(entry: Any) -> tuple[str, list[str], Ring]:
    """Despite its name, `object_id` is the picture's."""
    points = np.array([(point["x"], point["y"]) for point in entry["data"] or ()], float)
    if not np.isfinite(points).all():
        raise ValueError("a point is not a number")
    ring = points.clip(-_FARTHEST, _FARTHEST).astype(np.int32)
    return str(entry["object_id"]), list(map(str, entry["label_ids"])), ring


def _listed(patient: Any) -> list[tuple[str, str, str]]:
    return [
        (str(patient["id"]), str(video["video_id"]), str(image["image_id"]))
        for video in patient.get("videos") or ()
        for image in video.get("images") or ()
    ]


def _classes(
    drawn: list[str], rules: Rules, findings: Findings
) -> tuple[tuple[str, ...], AirwayFindings | None]:
    if rules.classes:
        return tuple(map(airway.respelt, rules.classes)), airway.findings_of(rules.classes)
    chosen = rules.airway or airway.findings_of(drawn)
    if chosen is None:
        raise ScopelineError(
            "This is BM-BronchoLC's layout, which holds two tasks; pass --findings landmarks or "
            "--findings lesions, or --class for each label."
        )
    keys = set(map(label_key, drawn))
    classes = tuple(name for name in airway.CLASSES[chosen] if label_key(name) in keys)
    if not classes:
        raise ScopelineError(
            f"None of the labels ({some_of(drawn)}) is among BM-BronchoLC's {chosen}; pass "
            "--class for each label that is wanted."
        )
    if unused := [name for name in airway.CLASSES[chosen] if name not in classes]:
        findings.remarks.append(f"No picture shows {some_of(unused)}.")
    if foreign := [name for name in drawn if airway.findings_of([name]) is None]:
        findings.remarks.append(f"Neither landmark nor lesion, so left out: {some_of(foreign)}.")
    return classes, chosen


def _with_patients_joined(examples: list[Example], findings: Findings) -> list[Example]:
    """Entries that share a frame are one patient, who must stay on one side of a split."""
    by_size, owners = defaultdict(list), defaultdict(set)
    for example in examples:
        by_size[example.image.stat().st_size].append(example)
    for example in (e for alike in by_size.values() if len(alike) > 1 for e in alike):
        owners[file_digest(example.image)].add(example.patient)
    families: dict[str | None, set[Any]] = {}
    for sharing in (patients for patients in owners.values() if len(patients) > 1):
        family = sharing.union(*(families.get(patient, ()) for patient in sharing))
        families |= dict.fromkeys(family, family)
    for names in dict.fromkeys(" and ".join(sorted(family)) for family in families.values()):
        findings.remarks.append(f"The patients {names} share a frame, and count as one.")
    return [
        replace(e, patient=min(families[e.patient])) if e.patient in families else e
        for e in examples
    ]


def _in_true_colour(examples: list[Example], findings: Findings) -> list[Example]:
    """The release's mucosa is blue. A model that knew only that would fail on a live scope."""
    colours = [cv2.mean(read_image(e.image)) for e in evenly(examples, _TRIED_FOR_COLOUR)]
    if sum(blue > red for blue, _, red, _ in colours) <= len(colours) / 2:
        return examples
    findings.remarks.append("The pictures are stored with red and blue swapped; that is undone.")
    return [replace(example, swapped=True) for example in examples]
