"""Takes snapshots and bookmarks, and saves them without holding up the picture."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from math import inf
from pathlib import Path
from tempfile import mkdtemp

import cv2
import numpy as np
from platformdirs import user_data_path

from scopeline.cases.case import Case
from scopeline.cases.marks import MARKS_FILE, PICTURES, Bookmark, Marks, Side, Snapshot
from scopeline.cases.outlines import Outlines
from scopeline.cases.spool import GIVE_UP_AFTER_S, Spool
from scopeline.overlay.blanking import Blank, Blanking
from scopeline.overlay.export import ExportRenderer
from scopeline.overlay.mode import Mode
from scopeline.pipeline.messages import Frame, View
from scopeline.video.clock import milliseconds
from scopeline_calibration.arrays import Picture
from scopeline_calibration.view import observe_still
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.manifest import ModelIdentity


def picture_paths(case: Case, snapshot: Snapshot) -> tuple[Path, Path]:
    """The captioned picture with its outline, and the clean one."""
    folder = case.folder / PICTURES
    return folder / f"{snapshot.name}.jpg", folder / f"{snapshot.name}-clean.png"


def outlines_path(case: Case, mark: Snapshot) -> Path:
    return case.folder / PICTURES / f"{mark.name}-outlines.json"


class Notebook:
    """Use it from the thread that paints, and close it. The folder is made at the first mark.

    What the disk refuses is kept in memory and tried again at each change; `trouble` says so.
    """

    def __init__(self, case: Case) -> None:
        self.case, self.marks = case, Marks.of(case)
        self.side: Side | None = None
        self.trouble = ""
        self._unsaved: dict[Path, bytes] = {}
        self._saved = self.marks
        # Unbounded: marks come at a person's pace, and none may be dropped.
        self._spool: Spool[Callable[[], None]] = Spool(
            lambda job: job(), self._save, most_bytes=inf
        )

    @property
    def warning(self) -> str:
        trouble = self.trouble or ("the disk is slow" if self._spool.behind_s > 2 else "")
        return f"Bookmarks and snapshots are not saved yet: {trouble}" if trouble else ""

    def bookmark(self, view: View, model: ModelIdentity | None) -> Bookmark | None:
        """None if there is no picture to keep."""
        if view.frame is None:
            return None
        number = self.marks.next_number
        name, time_s = _name_and_time("bookmark", number, view.frame)
        mark = Bookmark(name=name, time_s=time_s, number=number, side=self.side)
        self._change(bookmarks=(*self.marks.bookmarks, mark), bookmarks_made=number)
        self._spool.offer(partial(self._develop, mark, view.frame.pixels, view, model), 0)
        return mark

    def snapshot(self, view: View, model: ModelIdentity | None) -> Snapshot | None:
        if view.frame is None:
            return None
        name, time_s = _name_and_time("snapshot", len(self.marks.snapshots) + 1, view.frame)
        mark = Snapshot(name=name, time_s=time_s)
        self._change(snapshots=(*self.marks.snapshots, mark))
        self._spool.offer(partial(self._develop, mark, view.frame.pixels, view, model), 0)
        return mark

    def edit(self, number: int, **fields: object) -> None:
        marks = self.marks.bookmarks
        self._change(bookmarks=[m.changed(**fields) if m.number == number else m for m in marks])

    def remove(self, number: int) -> None:
        """Its pictures stay in the folder."""
        self._change(bookmarks=[mark for mark in self.marks.bookmarks if mark.number != number])

    def still(self, mark: Bookmark) -> Future[tuple[Picture, Outlines]]:
        """Its clean picture with its outlines, once the disk has given them."""
        answer: Future[tuple[Picture, Outlines]] = Future()

        def fetch() -> None:
            paths = picture_paths(self.case, mark)[1], outlines_path(self.case, mark)
            try:
                png, text = (self._unsaved.get(path) or path.read_bytes() for path in paths)
                picture = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)
                outlines = Outlines.model_validate_json(text)
                if picture is None or picture.shape[1::-1] != outlines.field.frame_size:
                    raise ValueError
                answer.set_result((picture, outlines))
            except (OSError, ValueError, cv2.error):
                problem = "This bookmark has no outline to measure; set another while one is shown."
                answer.set_exception(ScopelineError(problem))

        self._spool.offer(fetch, 0)
        return answer

    def set_blanks(self, blanks: tuple[Blank, ...]) -> None:
        self._change(blanks=blanks)

    def wait_until_saved(self) -> None:
        """For a thread that reads the case from disk; never for the one that paints."""
        reached = threading.Event()
        if (
            not self._spool.offer(reached.set, 0)
            or not reached.wait(GIVE_UP_AFTER_S)
            or self.trouble
        ):
            raise ScopelineError(
                "The case's marks are not saved yet; check the disk, and try again."
            )

    def close(self) -> str:
        """Returns a line on what could not be saved in the case, if anything, and where it went."""
        if self._spool.close() and not self.trouble:
            return ""
        problem = f"Marks could not be saved in {self.case.folder} ({self.trouble or 'no answer'})"
        try:
            refuge = user_data_path("scopeline", appauthor=False, ensure_exists=True)
            folder = Path(mkdtemp(prefix="unsaved-marks-", dir=refuge))
            (folder / PICTURES).mkdir()
            self.marks.write(folder / MARKS_FILE)
            for path, picture in list(self._unsaved.items()):
                (folder / PICTURES / path.name).write_bytes(picture)
        except OSError:
            return f"{problem}, nor anywhere else."
        return f"{problem}; they are in {folder}, to be copied there."

    def _change(self, **fields: object) -> None:
        self.marks = self.marks.changed(**fields)
        self._spool.offer(self._save, 0)

    def _develop(
        self, mark: Snapshot, pixels: Picture, view: View, model: ModelIdentity | None
    ) -> None:
        overlay, blanking = view.segmentation, Blanking(boxes=self.marks.blanks)
        field = overlay.field if overlay else observe_still(pixels).field
        renderer = ExportRenderer(Mode.OUTLINE, model, blanking)
        finding = view.state.caption(view.found)
        captioned = renderer.compose(pixels, field, overlay, finding, view.captions)
        pictures = captioned, blanking.applied(pixels, field)
        for path, picture in zip(picture_paths(self.case, mark), pictures, strict=True):
            bgr = cv2.cvtColor(picture, cv2.COLOR_BGRA2BGR)
            self._unsaved[path] = cv2.imencode(path.suffix, bgr)[1].tobytes()
        if isinstance(mark, Bookmark) and overlay and field and overlay.looked:
            # A recording does not keep the rim, by which a profile is matched.
            rimmed = field if len(field.edges) else observe_still(pixels).field or field
            outlines = Outlines.of(overlay, rimmed, model.caution if model else "")
            self._unsaved[outlines_path(self.case, mark)] = outlines.model_dump_json().encode()
        self._save()

    def _save(self) -> None:
        marks = self.marks
        try:
            if marks is not self._saved:
                self.case.keep()
                merged = Marks.of(self.case).with_changes(self._saved, marks)
                merged.write(self.case.folder / MARKS_FILE)
                self._saved = marks
            for path in list(self._unsaved):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._unsaved[path])
                del self._unsaved[path]
            self.trouble = ""
        except OSError as error:
            self.trouble = error.strerror or type(error).__name__
        except ScopelineError as error:
            self.trouble = str(error)


def _name_and_time(kind: str, number: int, frame: Frame) -> tuple[str, float]:
    # With the time in it, two windows on one case cannot overwrite each other's pictures.
    time_ms = milliseconds(frame.stamp.time)
    return f"{kind}-{number:03d}-at-{time_ms}ms", time_ms / 1000
