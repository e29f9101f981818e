"""Where the bladder is in each pane of one picture, by a model or by a given mask."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from scopeline.studies.bladder.outline import area_of, largest_first, traced
from scopeline.studies.bladder.section import Section, divide_between
from scopeline_calibration.arrays import Picture, Plane, Points
from scopeline_calibration.field import Box, Field
from scopeline_calibration.field.shape import depths
from scopeline_calibration.scale import Pane
from scopeline_calibration.view.sector import find_divide, find_sector
from scopeline_models.datasets.names import label_key
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.modality import Modality
from scopeline_models.runtime.segmenter import Segmenter

HOW_TO_TRAIN = (
    "train one with `scopeline train DATA --modality ultrasound --class bladder --out BUNDLE`"
)
_FILLED_SHARE = 0.9


class Finder(ABC):
    def sections(self, picture: Picture, stated: Sequence[Pane], *, both: bool) -> list[Section]:
        """One for each pane with a bladder. `stated` are the file's own panes, if it has any.

        With `both`, the picture may hold both views, so two bladders are enough to part it.
        """
        whole = Pane(Box(0, 0, picture.shape[1], picture.shape[0]))
        panes = list(stated) or [whole]
        if len(panes) == 1 and (column := find_divide(picture[panes[0].box.slices])):
            panes = panes[0].halves(panes[0].box.left + column)
        found = self._in_each(picture, panes)
        if both and len(panes) == 1 and found:
            echoes = (found[0].sector or panes[0]).box
            if divide := divide_between(found[0].pieces, echoes):
                return self._in_each(picture, panes[0].halves(*divide))
        return found

    def _in_each(self, picture: Picture, panes: list[Pane]) -> list[Section]:
        found = []
        for place, pane in enumerate(panes):
            sector, pieces = self._look(picture[pane.box.slices], pane.box)
            if sector:
                size = picture.shape[1], picture.shape[0]
                sector = Field.around(sector.outline + pane.box[:2], size, sure=False)
            if pieces:
                found.append(Section(picture, pane, sector, pieces, place, len(panes)))
        return found

    @abstractmethod
    def _look(self, crop: Picture, box: Box) -> tuple[Field | None, list[Points]]:
        """The sector in the crop's pixels, and the bladder's pieces in the whole picture's."""


class ModelFinder(Finder):
    """`tissue` is the index of the model's bladder class."""

    def __init__(self, segmenter: Segmenter) -> None:
        self.segmenter, names = segmenter, [tissue.name for tissue in segmenter.classes]
        if segmenter.modality is not Modality.ULTRASOUND:
            raise ScopelineError(f"This model is for scope video, not ultrasound; {HOW_TO_TRAIN}.")
        keys = list(map(label_key, names))
        fitting = [key for key in keys if "bladder" in key.split() or len(keys) == 1]
        if "bladder" not in keys and len(fitting) != 1:
            raise ScopelineError(f"This model has no class called bladder; {HOW_TO_TRAIN}.")
        self.tissue = keys.index("bladder" if "bladder" in keys else fitting[0])

    def _look(self, crop: Picture, box: Box) -> tuple[Field | None, list[Points]]:
        seen = self.segmenter.still(crop)
        return seen.field, [curve + box[:2] for curve in largest_first(seen.outlines[self.tissue])]


class MaskFinder(Finder):
    def __init__(self, mask: Plane) -> None:
        self._pieces = traced(mask)

    def sections(self, picture: Picture, stated: Sequence[Pane], *, both: bool) -> list[Section]:
        # A mask outside every region has no scale from the file, but may be given one.
        found = super().sections(picture, stated, both=both)
        return found or super().sections(picture, (), both=both)

    def _look(self, crop: Picture, box: Box) -> tuple[Field | None, list[Points]]:
        middles = [piece.mean(0) - box[:2] for piece in self._pieces]
        inside = [n for n, at in enumerate(middles) if np.all((at >= 0) & (at < box.size))]
        if not inside or (sector := find_sector(crop)) is None:
            return None, [self._pieces[n] for n in inside]
        # What was found may be the bladder itself, drawn on black, or only the skin far above it.
        holds = depths(middles[inside[0]][None], sector.outline)[0] > 0
        roomy = area_of(self._pieces[inside[0]]) < _FILLED_SHARE * sector.area
        return sector if holds and roomy else None, [self._pieces[n] for n in inside]
