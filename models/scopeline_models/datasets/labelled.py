"""Reads whatever a user gives as labels: mask folders, exports, and the pictures for them."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path

from scopeline_models.datasets.broncholc import groups_in, read_release
from scopeline_models.datasets.case_table import CASE_TABLE, CaseTable, case_key, read_case_table
from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.drawn import drawn_examples
from scopeline_models.datasets.example import Example, videos_of
from scopeline_models.datasets.exports import EXPORT_SUFFIXES, FORMATS, Export, read_exports
from scopeline_models.datasets.findings import Findings
from scopeline_models.datasets.folders import IMAGES, MASKS, child, masked_examples
from scopeline_models.datasets.images import IMAGE_SUFFIXES, files_below
from scopeline_models.datasets.layers import classes_in
from scopeline_models.datasets.names import case_in, counted, label_key, some_of
from scopeline_models.datasets.rules import DEFAULT_CLASS, PART_NAMES, Rules
from scopeline_models.errors import ScopelineError, SeveralFaults


@dataclass(frozen=True)
class LabelledSet:
    """`unlabelled` are the pictures of which nothing is known, for any class.

    `union` names all the classes together. A set may be meant to be `outlined_as_one`.
    """

    classes: tuple[str, ...]
    examples: list[Example]
    unlabelled: list[Example]
    remarks: list[str]
    table: CaseTable
    union: str = DEFAULT_CLASS
    outlined_as_one: bool = False

    def required(self, paths: Sequence[Path]) -> "LabelledSet":
        if not self.examples:
            remarks = "".join(f" {remark}" for remark in self.remarks[:1])
            raise ScopelineError(
                f"No labels were found in {some_of(paths)}; give a folder with images/ and masks/, "
                f"or pictures with {FORMATS}.{remarks}"
            )
        return self


def read_set(
    paths: Sequence[Path],
    rules: Rules,
    *,
    test_labels: bool = True,
    pictures_from: Sequence[Path] = (),
    skipping: Sequence[Path] = (),
) -> LabelledSet:
    """Without `test_labels`, the pictures of a `test/` folder count as unlabelled.

    `pictures_from` adds folders whose own labels are not read, as are none in `skipping`.
    """
    paths = list({path.resolve(): path for path in paths}.values())
    rules, findings = with_table(rules, paths), Findings()
    groups = {path: _release_groups(path) for path in paths}
    if is_release := any(groups.values()):
        if others := [path for path, found in groups.items() if not found]:
            raise ScopelineError(f"{others[0]} is not in BM-BronchoLC's layout; give it apart.")
        release = read_release(dict(chain(*groups.values())), rules, findings)
        classes, union, examples, rounds = release.classes, release.union, release.examples, set()
    else:
        sources = _Sources(findings, skipping)
        sources.gather(paths, pictures_from, test_labels=test_labels)
        classes, examples = sources.read(rules)
        union, rounds = DEFAULT_CLASS, sources.rounds
    if faults := findings.all_faults:
        raise SeveralFaults(faults)
    examples = _one_of_each_frame([_with_table_row(e, rules) for e in examples], rounds)
    _check_table(rules.table, examples, findings)
    labelled = [example for example in examples if any(example.labelled)]
    unlabelled = [example for example in examples if not any(example.labelled)]
    remarks = [*dict.fromkeys(findings.remarks)]
    return LabelledSet(classes, labelled, unlabelled, remarks, rules.table, union, is_release)


def pictures_in(folders: Sequence[Path]) -> list[Example]:
    """With their cases, and no labels. Masks are not among them."""
    sources = _Sources(Findings(), ())
    sources.gather([], folders, test_labels=True)
    return sources.pictures()


class _Sources:
    def __init__(self, findings: Findings, skipping: Sequence[Path]) -> None:
        self.masked: list[tuple[Path, Path, Part | None]] = []
        self.exports: list[Export] = []
        self.reserved: list[Example] = []
        self._folders: list[tuple[Path, Part | None]] = []
        self._findings = findings
        self._skipping = [path.resolve() for path in skipping]
        self._read: set[Path] = set()

    def gather(
        self, paths: list[Path], pictures_from: Sequence[Path], *, test_labels: bool
    ) -> None:
        for path in paths:
            if not path.exists():
                raise ScopelineError(f"{path} does not exist; check the path.")
            if path.is_file():
                self._add_export(path, given=True)
            for folder, part in _parts(path) if path.is_dir() else ():
                if part is Part.TEST and not test_labels:
                    self.reserved += _pictures(child(folder, IMAGES) or folder, part, alone=True)
                else:
                    self._add_folder(folder, part)
        for path in filter(Path.is_dir, pictures_from):
            self._folders += [(child(f, IMAGES) or f, part) for f, part in _parts(path)]
        if not self._folders:
            homes = dict.fromkeys(export.path.parent for export in self.exports)
            self._folders = [(home, None) for home in homes]

    def read(self, rules: Rules) -> tuple[tuple[str, ...], list[Example]]:
        by_people = [export for export in self.exports if not export.model_labelled]
        classes = _classes(by_people, rules, has_masks=bool(self.masked))
        examples = drawn_examples(self.pictures(), self.exports, classes, rules, self._findings)
        for images, masks, part in self.masked:
            examples += masked_examples(images, masks, part, classes, rules, self._findings)
        return classes, examples + self.reserved

    @property
    def rounds(self) -> set[Path]:
        """The folders that `prelabel` wrote."""
        return {export.path.parent for export in self.exports if export.model_labelled}

    def pictures(self) -> list[Example]:
        rounds, real = self.rounds, cache(os.path.realpath)
        rivals = Counter(part for folder, part in self._folders if folder not in rounds)
        found = (
            picture
            for folder, part in self._folders
            for picture in _pictures(folder, part, alone=rivals[part] == 1 or folder in rounds)
        )
        return list({(real(p.image.parent), p.image.name): p for p in found}.values())

    def _add_folder(self, folder: Path, part: Part | None) -> None:
        images, masks = child(folder, IMAGES), child(folder, MASKS)
        if images and masks:
            self.masked.append((images, masks, part))
            return
        self._folders.append((folder, part))
        for file in files_below(folder, EXPORT_SUFFIXES):
            if not any(map(file.resolve().is_relative_to, self._skipping)):
                self._add_export(file, given=False)

    def _add_export(self, file: Path, *, given: bool) -> None:
        if file.resolve() in self._read:
            return
        self._read.add(file.resolve())
        exports = read_exports(file) if file.suffix.lower() in EXPORT_SUFFIXES else []
        if given and not exports:
            raise ScopelineError(f"{file} holds no labels that are read; export {FORMATS}.")
        remarks = self._findings.remarks
        remarks += [f"{file} is not a label export, and is passed over."] * (not exports)
        for export in exports:
            remarks += export.remarks
            if export.model_labelled:
                remarks.append(f"{file} is model-labelled, so only corrections to it count.")
        self.exports += exports


def _release_groups(path: Path) -> list[tuple[Path, Part | None]]:
    parts = _parts(path) if path.is_dir() else [(path, None)]
    return [(group, part) for folder, part in parts for group in groups_in(folder)]


def _parts(folder: Path) -> list[tuple[Path, Part | None]]:
    """A folder may be split already, under train/, val/ and test/."""
    found = {part: child(folder, names) for part, names in PART_NAMES.items()}
    rest = found[Part.TRAIN] or folder
    if not found[Part.TRAIN] and not (child(folder, IMAGES) and child(folder, MASKS)):
        return [(folder, None)]
    held_out = [(path, part) for part in (Part.VAL, Part.TEST) if (path := found[part])]
    return [(rest, Part.TRAIN if found[Part.VAL] else None), *held_out]


def _pictures(folder: Path, part: Part | None, *, alone: bool) -> Iterator[Example]:
    """Cases are the folders at the first level at which the pictures' paths differ.

    Pictures that all lie in one folder are stills, unless it is one of several that were given.
    """
    files = files_below(folder, IMAGE_SUFFIXES)
    if files:
        parents = {file.parent for file in files}
        root = Path(os.path.commonpath(parents))
        if len(parents) == 1 and root != folder and root.name.lower() not in IMAGES:
            root = root.parent
        name = folder.resolve().name
        fallback = None if alone or name.lower() in IMAGES else name
        for file, video in zip(files, videos_of(files, root), strict=True):
            yield Example(file, video or fallback, part=part)


def _classes(exports: list[Export], rules: Rules, *, has_masks: bool) -> tuple[str, ...]:
    classes = (DEFAULT_CLASS,) if rules.merged else rules.classes or classes_in(exports, rules)
    if has_masks and len(classes) > 1 and not rules.classes:
        raise ScopelineError("Nothing says which class each mask value is; give --class for each.")
    classes = classes or (rules.mask_classes if has_masks else rules.mask_classes[:1])
    if len(set(map(label_key, classes))) < len(classes):
        raise ScopelineError(f"Class names must differ, unlike {', '.join(classes)}; rename one.")
    return classes


def with_table(rules: Rules, paths: Sequence[Path]) -> Rules:
    """Unless a case table was named, those that lie in the given folders."""
    files = [path / CASE_TABLE for path in paths if (path / CASE_TABLE).is_file()]
    if rules.table.path or not files:
        return rules
    rows = {case: row for file in files for case, row in read_case_table(file).rows.items()}
    return replace(rules, table=CaseTable(files[0], rows))


def _with_table_row(example: Example, rules: Rules) -> Example:
    if not rules.table.rows:
        return example
    part = example.part or rules.part_of(example.case)
    return replace(example, patient=rules.table.patient(example.case) or example.patient, part=part)


def _one_of_each_frame(examples: list[Example], rounds: set[Path]) -> list[Example]:
    """A corrected copy of a frame replaces its original, which replaces an uncorrected copy."""
    copies = [e for e in examples if e.image.parent in rounds and case_in(e.image.stem)]
    corrected = {e.image.stem: e.image for e in copies if any(e.labelled)}
    originals = {e.image.stem for e in examples if e.image.parent not in rounds}
    spare = {e.image for e in copies if not any(e.labelled) and e.image.stem in originals}
    return [
        example
        for example in examples
        if example.image not in spare and corrected.get(example.image.stem) in (None, example.image)
    ]


def _check_table(table: CaseTable, examples: list[Example], findings: Findings) -> None:
    cases = {case_key(example.case): example.case for example in examples}
    absent = [case for key, case in cases.items() if key not in table.rows]
    if table.path and cases and len(absent) == len(cases):
        raise ScopelineError(f"{table.path} names none of the cases ({some_of(absent)}); mend it.")
    if table.path and absent:
        remark = f"{table.path} has no row for {counted(len(absent), 'case')}: {some_of(absent)}."
        findings.remarks.append(remark)
