"""Bladder scans from a live source: the scale in force, the views taken, and what was saved."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from scopeline.logs import log
from scopeline.overlay.calipers import Caliper
from scopeline.reports.bladder import caliper_words, calipered
from scopeline.studies.bladder.diameters import ScanPlane, diameters
from scopeline.studies.bladder.outline import largest_first, smoothed
from scopeline.studies.bladder.repeats import is_same_view
from scopeline.studies.bladder.section import Section, divide_between
from scopeline.studies.bladder.volume import BladderVolume, MeasuredView, ScaleSource
from scopeline.workflows.bladder.finders import ModelFinder
from scopeline.workflows.bladder.measuring import Measured
from scopeline.workflows.bladder.saving import save_pair
from scopeline.workflows.bladder.search import place_of
from scopeline_calibration.arrays import Picture
from scopeline_calibration.scale import GivenScale, RulerMarks, Scale
from scopeline_calibration.view.ruler import Ruler
from scopeline_calibration.view.sector import find_sector
from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.runtime.segmentation import Segmentation

_THUMBNAIL_SIDE = 330


@dataclass(frozen=True)
class LiveScale:
    """It holds for pictures of one `shape`, and for as long as its `ruler`, if any, is the same."""

    scale: Scale
    source: ScaleSource
    shape: tuple[int, ...] = ()
    ruler: Ruler | None = None

    def fits(self, picture: Picture) -> bool:
        return picture.shape[:2] == self.shape and (not self.ruler or self.ruler.is_in(picture))


@dataclass(frozen=True)
class Taken:
    section: Section
    view: MeasuredView
    thumbnail: Picture


class Sitting:
    """Call it from the thread that paints, except for `watch`. `finder` is its alone."""

    def __init__(
        self,
        finder: ModelFinder,
        folder: Path,
        coefficient: float,
        given: GivenScale | None = None,
        *,
        swap: bool = False,
        keep_surround: bool = False,
    ) -> None:
        self.folder, self.coefficient = folder, coefficient
        self.taken: dict[ScanPlane, Taken] = {}
        self.volume: BladderVolume | None = None
        self.results: list[tuple[BladderVolume, Path | None]] = []
        self.refusal = ""
        self._set = LiveScale(given.on(1), ScaleSource.GIVEN) if given else None
        # A capture card's pixels keep their shape at any depth.
        self.pixel_aspect = given.across / given.down if given and given.across else 1.0
        self._anchored: tuple[LiveScale, LiveScale] | None = None
        self._finder, self._swap, self._keep_surround = finder, swap, keep_surround
        self._worker = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None

    @property
    def plane(self) -> ScanPlane:
        """The view to take next. After a pair, a new scan begins."""
        return ScanPlane.SAGITTAL if len(self.taken) == 1 else ScanPlane.TRANSVERSE

    @property
    def scale(self) -> LiveScale | None:
        given, anchored = self._anchored or (None, None)
        return anchored if given is self._set else self._set

    @property
    def busy(self) -> bool:
        """Raises what went wrong in the last take, if that was no user's doing."""
        if self._pending and self._pending.done():
            done, self._pending = self._pending, None
            done.result()
        return self._pending is not None

    def watch(self, picture: Picture) -> None:
        """Ties a given scale to the first picture with a sector. Any one thread may call."""
        scale = self.scale
        if scale and not scale.shape and (sector := find_sector(picture)):
            ruler = Ruler.beside(picture, sector)
            self._anchored = scale, replace(scale, shape=picture.shape[:2], ruler=ruler)

    def set_ruler(self, picture: Picture, marks: RulerMarks) -> None:
        sector = find_sector(picture)
        ruler = Ruler.beside(picture, sector) if sector else None
        ruler = Ruler.along(picture, np.array(marks.points)) or ruler
        scale = marks.on(self.pixel_aspect)
        self._set = LiveScale(scale, ScaleSource.RULER, picture.shape[:2], ruler)
        self.refusal = ""

    def calipers(
        self, seen: Segmentation, picture: Picture, scale: Scale | None
    ) -> Sequence[Caliper]:
        """Without a scale, they have no lengths."""
        if seen.field is None or not (pieces := largest_first(seen.outlines[self._finder.tissue])):
            return ()
        if divide := divide_between(pieces, seen.field.box, picture):
            in_order = sorted(pieces[:2], key=lambda piece: piece[:, divide[1]].min())
            pieces = [in_order[place_of(self.plane, swap=self._swap)]]
        found = diameters(smoothed(pieces[0]), scale or Scale(1, 1), self.plane)
        return [
            Caliper(ends, caliper_words(name, scale.length(ends)) if scale else name)
            for name, ends in found.items()
        ]

    def take(self, picture: Picture | None) -> None:
        """Returns at once. The frame is outlined afresh, as it would be from a file."""
        if not self.busy:
            self._pending = self._worker.submit(self._take, picture)

    def start_again(self) -> None:
        if not self.busy:
            self.taken, self.volume, self.refusal = {}, None, ""

    def close(self) -> None:
        self._worker.shutdown()

    def _take(self, picture: Picture | None) -> None:
        try:
            plane, taken = self.plane, self._measured(picture)
        except ScopelineError as error:
            self.refusal = f"Not taken. {error}"
            return
        self.refusal, self.volume = "", None
        self.taken = (self.taken if plane is ScanPlane.SAGITTAL else {}) | {plane: taken}
        if plane is ScanPlane.SAGITTAL:
            self._save()

    def _measured(self, picture: Picture | None) -> Taken:
        if picture is None:
            raise ScopelineError("There is no picture.")
        self.watch(picture)
        if (scale := self.scale) is None:
            raise ScopelineError("There is no scale; press “Set scale…”.")
        if not (sections := self._finder.sections(picture, (), both=True)):
            raise ScopelineError("No bladder was found.")
        if not scale.fits(picture):
            raise ScopelineError("The depth or picture size has changed; press “Set scale…”.")
        place = place_of(self.plane, swap=self._swap)
        section = next((one for one in sections if one.panes == 1 or one.place == place), None)
        if section is None:
            raise ScopelineError(
                f"The {('first', 'second')[place]} pane shows no bladder; scan the {self.plane} "
                "view in it."
            )
        if self.plane is ScanPlane.SAGITTAL and is_same_view(
            self.taken[ScanPlane.TRANSVERSE].section, section
        ):
            raise ScopelineError("This is still the transverse picture; turn the probe.")
        view = MeasuredView.of(section, self.plane, scale.scale, scale.source)
        return Taken(section, view, calipered(section, view, side=_THUMBNAIL_SIDE))

    def _save(self) -> None:
        transverse, sagittal = (taken.view for taken in self.taken.values())
        model = self._finder.segmenter.identity
        volume = BladderVolume.of(transverse, sagittal, self.coefficient, model)
        sections = {plane: taken.section for plane, taken in self.taken.items()}
        saved = None
        try:
            folder = next(f for n in count(1) if not (f := self.folder / f"scan {n}").exists())
            save_pair(Measured(volume, sections), folder, keep_surround=self._keep_surround)
            saved = folder
        except OSError as error:
            log.exception("A bladder scan was not saved")
            self.refusal = f"Not saved. {one_line(error)}"
        self.results.append((volume, saved))
        self.volume = volume
