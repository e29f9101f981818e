"""The files that `segment` writes, and the check that none replaces another."""

import csv
import struct
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TextIO

import cv2
import numpy as np

from scopeline.workflows.csv_file import as_text
from scopeline.workflows.inputs import Input, Video
from scopeline.workflows.segment import SegmentedFrame
from scopeline_calibration.arrays import Picture
from scopeline_models.errors import ScopelineError
from scopeline_models.overwriting import check_is_no_file
from scopeline_models.runtime.manifest import FrameLabel

KINDS = ("masks", "overlay", "table")
Claim = tuple[Path, Path | None]
"""What is to be written, and from which input; the table is from all of them."""
_COLUMNS = "file,frame,time_s,class,state,area_px,field_share,peak_probability,threshold,held"
_PNG_HEADER_BYTES = 33


@dataclass(frozen=True)
class Destination:
    folder: Path
    kinds: Collection[str]

    @property
    def table(self) -> Path:
        return self.folder / "table.csv"

    def path(self, kind: str, name: Path, suffix: str = "") -> Path:
        return self.folder / kind / f"{name}{suffix}"

    def check(
        self, inputs: Sequence[Input], *, may_replace: Callable[[Claim], bool]
    ) -> list[Claim]:
        """Refuse before any work, so that a refusal leaves everything as it was."""
        if not self.kinds or not set(self.kinds) <= set(KINDS):
            raise ScopelineError(f"Choose what to write from {', '.join(KINDS)}.")
        check_is_no_file(self.folder)
        claims = [claim for item in inputs for claim in self._claims(item)]
        sources = cache(lambda: {source.resolve() for _, source in claims})
        claimed: dict[str, Path] = {}
        for target, source in claims:
            # Windows and macOS would take names that differ in case or accents' form as one.
            first = claimed.setdefault(unicodedata.normalize("NFC", str(target)).casefold(), source)
            if first != source:
                raise ScopelineError(
                    f"{first} and {source} would both be written to {target}; rename one, "
                    "or give the folder that holds both."
                )
            if target.exists() and target.resolve() in sources():
                raise ScopelineError(f"{target} is one of the inputs; choose another --out.")
        wanted: list[Claim] = [*claims, *[(self.table, None)] * ("table" in self.kinds)]
        for claim in wanted:
            taken = any(claim[0].iterdir()) if claim[0].is_dir() else claim[0].exists()
            if taken and not may_replace(claim):
                raise ScopelineError(f"{claim[0]} exists; choose another --out, or pass --force.")
        return wanted

    def holds(self, item: Input, frames: int) -> bool:
        """Whether all that was written for it is still there."""
        return all(
            sum(1 for _ in target.glob("*.png")) >= frames if target.is_dir() else target.exists()
            for target, _ in self._claims(item)
        )

    def clear(self, video: Video) -> None:
        """What is left by another video of the same name would pass for this one's."""
        if "masks" in self.kinds:
            for mask in self.path("masks", video.name).glob("[0-9]" * 6 + ".png"):
                mask.unlink()
        if "overlay" in self.kinds:
            self.path("overlay", video.name, ".mp4").unlink(missing_ok=True)

    def _claims(self, item: Input) -> Iterator[tuple[Path, Path]]:
        files = [(item.path, item.name)] if isinstance(item, Video) else item.files
        if "masks" in self.kinds:
            suffix = "" if isinstance(item, Video) else ".png"
            yield from ((self.path("masks", name, suffix), path) for path, name in files)
        if "overlay" in self.kinds:
            suffix = ".mp4" if isinstance(item, Video) or item.rate else ".png"
            yield self.path("overlay", item.name, suffix), files[0][0]


def write_png(path: Path, pixels: Picture, comment: str) -> None:
    """`comment` goes in the file's metadata, the only place where a label map can carry it."""
    # Both are quicker and smaller than the default.
    rows = cv2.IMWRITE_PNG_FILTER_NONE if pixels.ndim == 2 else cv2.IMWRITE_PNG_FILTER_UP
    encoded = cv2.imencode(".png", pixels, (cv2.IMWRITE_PNG_FILTER, rows))[1].tobytes()
    chunk = b"iTXtComment" + bytes(5) + comment.encode()
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded[:_PNG_HEADER_BYTES] + framed + encoded[_PNG_HEADER_BYTES:])


class Table:
    """One row for each frame and class or frame label. Where the model did not look, the
    figures are empty.
    """

    def __init__(self, file: TextIO, frame_labels: Sequence[FrameLabel]) -> None:
        self._rows, self._frame_labels = csv.writer(file), frame_labels

    def add(self, source: Path, frame: SegmentedFrame) -> None:
        segmentation, field = frame.segmentation, frame.segmentation.field
        time = "" if frame.time is None else f"{frame.time:.4f}"
        for index, tissue in enumerate(segmentation.classes):
            figures: list[object] = [segmentation.why_empty, "", "", ""]
            if field is not None and segmentation.looked:
                area = np.count_nonzero(segmentation.labels[field.box.slices] == index + 1)
                state = "found" if tissue.name in segmentation.found else segmentation.why_empty
                own = segmentation.unsteadied
                peak = (segmentation.probabilities if own is None else own)[index].max()
                figures = [state, area, f"{min(area / field.area, 1):.5f}", f"{peak:.3f}"]
            place = [as_text(str(source)), frame.index, time, as_text(tissue.name)]
            held = sum(region.tissue == index for region in segmentation.held)
            self._rows.writerow([*place, *figures, tissue.threshold, held])
        for label in self._frame_labels:
            state, chance = segmentation.why_empty, ""
            if (captions := segmentation.in_view) is not None:
                state = "named" if label.name in captions else "not named"
                chance = f"{segmentation.frame_labels[label.name]:.3f}"
            place = [as_text(str(source)), frame.index, time, as_text(label.name)]
            self._rows.writerow([*place, state, "", "", chance, label.threshold, ""])


def write_table(path: Path, parts: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        # Excel reads accents correctly only after a byte-order mark.
        file.write(f"{_COLUMNS}\r\n".encode("utf-8-sig"))
        file.writelines(parts)
