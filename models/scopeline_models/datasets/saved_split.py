"""`split.json`: the pictures that a bundle was trained, tuned and is to be tested on."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from scopeline_models.datasets.case_table import CaseTable, case_key
from scopeline_models.datasets.choices import Part, Unit
from scopeline_models.datasets.example import Example
from scopeline_models.datasets.signatures import SignatureIndex
from scopeline_models.datasets.splits import Split
from scopeline_models.stored import Record, Stored

SPLIT_FILE = "split.json"
Mark = Annotated[str, Field(pattern=r"^[0-9a-f]{16} [0-9a-f]{64}$")]
"""A file's digest, then its picture's signature."""


class SavedPart(Record):
    videos: dict[str, list[Mark]] = Field(default_factory=dict)
    stills: list[Mark] = Field(default_factory=list)

    @property
    def marks(self) -> list[str]:
        return [*(mark for marks in self.videos.values() for mark in marks), *self.stills]


class SavedSplit(Stored):
    """`earlier` is what the model that this one started from, or its teachers, had seen."""

    unit: Unit
    parts: dict[Part, SavedPart]
    earlier: list[Mark] = Field(default_factory=list)

    @classmethod
    def of_bundle(cls, folder: Path) -> Self | None:
        return cls.read(folder / SPLIT_FILE) if (folder / SPLIT_FILE).is_file() else None

    @classmethod
    def made(
        cls,
        split: Split,
        examples: Sequence[Example],
        marks: Sequence[str],
        unit: Unit,
        ancestors: Iterable[Path],
    ) -> Self:
        parts = {part: SavedPart() for part in Part}
        for part, indices in split.items():
            for index in indices:
                saved, video = parts[part], examples[index].video
                (saved.videos.setdefault(video, []) if video else saved.stills).append(marks[index])
        before = filter(None, map(cls.of_bundle, ancestors))
        earlier = dict.fromkeys(mark for split in before for mark, _ in split.learnt_from)
        return cls(unit=unit, parts=parts, earlier=list(earlier))

    @property
    def learnt_from(self) -> list[tuple[str, Part]]:
        own = [(m, p) for p, saved in self.parts.items() if p is not Part.TEST for m in saved.marks]
        return [*own, *((mark, Part.TRAIN) for mark in self.earlier)]

    def members(
        self, part: Part, examples: Sequence[Example], digests: Sequence[str], table: CaseTable
    ) -> set[int]:
        """Which of `examples` are in `part`: its very files, and the rest of their patients."""
        own = {mark.partition(" ")[0] for mark in self.parts.get(part, SavedPart()).marks}
        found = {index for index, digest in enumerate(digests) if digest in own}
        if self.unit is Unit.FRAME:
            return found
        groups = {examples[i].group for i in found if self.names(part, examples[i].case)}
        # The table may also tie a patient to a video of this part that is not among the examples.
        elsewhere = table.rows.keys() - {case_key(example.case) for example in examples}
        patients = {table.patient(case) for case in elsewhere if self.names(part, case)} - {None}
        return found | {
            i for i, e in enumerate(examples) if e.group in groups or e.patient in patients
        }

    def names(self, part: Part, video: str) -> bool:
        return not self._names.get(part, set()).isdisjoint((case_key(video), veiled(video)))

    def part_showing(self, signature: int) -> Part | None:
        """Where the model has met this picture, in any file."""
        return self._index.find(signature)

    def part_naming(self, video: str) -> Part | None:
        return next((part for part in (Part.TRAIN, Part.VAL) if self.names(part, video)), None)

    @cached_property
    def _names(self) -> dict[Part, set[str]]:
        return {part: set(map(case_key, saved.videos)) for part, saved in self.parts.items()}

    @cached_property
    def _index(self) -> SignatureIndex[Part]:
        index: SignatureIndex[Part] = SignatureIndex()
        for mark, part in self.learnt_from:
            index.add(signature_in(mark), part)
        return index


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def mark_of(path: Path, signature: int) -> str:
    return f"{file_digest(path)} {signature:064x}"


def signature_in(mark: str) -> int:
    return int(mark.partition(" ")[2], 16)


def veiled(video: str) -> str:
    """Stands for a video's file name, which often holds the patient's."""
    return f"video-{hashlib.sha256(case_key(video).encode(errors='replace')).hexdigest()[:10]}"
