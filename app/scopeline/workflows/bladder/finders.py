"""Where the bladder is in each pane of one picture, by a model or by a given mask."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from scopeline.studies.bladder.outline import largest_first, traced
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
ONE_CLASS = "paint the bladder alone, on black"
_FILLED_SHARE = 0.9
# Of the longer side of the echoes.
_ADJOINING_SHARE = 0.02


class Finder(ABC):
    def sections(self, picture: Picture, stated: Sequence[Pane], *, both: bool) -> list[Section]:
        """One for each pane with a bladder. `stated` are the file's own panes, if it has any.

        With `both`, the picture may hold both views, so two bladders prompt a search for panes.
        """
        whole = Pane(Box(0, 0, picture.shape[1], picture.shape[0]))
        panes = list(stated) or [whole]
        if len(panes) == 1 and (column := find_divide(picture[panes[0].box.slices])):
            return self._either_side(picture, panes[0], panes[0].box.left + column)
        found = self._in_each(picture, panes)
        if both and len(panes) == 1 and found:
            sector = found[0].sector
            echoes = (sector or panes[0]).box
            if divide := divide_between(found[0].pieces, echoes, picture if sector else None):
                return self._in_each(picture, panes[0].halves(*divide))
        return found

    def _either_side(self, picture: Picture, pane: Pane, column: int) -> list[Section]:
        """Urine up to the skin leaves a notch too, but then one bladder lies across it."""
        found = self._in_each(picture, pane.halves(column))
        if any(one.cut_off for one in found) and (whole := self._in_each(picture, [pane])):
            across = whole[0].pieces[0][:, 0]
            return whole if across.min() < column < across.max() else found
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
    """`mask` may have a label for each pane. `name` is for what is wrong with it."""

    def __init__(self, mask: Plane, name: str = "The mask") -> None:
        self._mask, self._name, self._pieces = mask, name, traced(mask)

    def sections(self, picture: Picture, stated: Sequence[Pane], *, both: bool) -> list[Section]:
        # A mask outside every region has no scale from the file, but may be given one.
        found = super().sections(picture, stated, both=both)
        found = found or super().sections(picture, (), both=both)
        for labels in (self._mask[section.pane.box.slices] for section in found):
            if (labels == 1).any() and (labels == 2).any():
                raise ScopelineError(f"{self._name} has two labels in one pane; {ONE_CLASS}.")
        return found

    def _look(self, crop: Picture, box: Box) -> tuple[Field | None, list[Points]]:
        pieces = [
            piece
            for piece in self._pieces
            if np.all((piece.mean(0) >= box[:2]) & (piece.mean(0) < box[2:]))
        ]
        sector = find_sector(crop) if pieces else None
        return sector and _sector_round(sector, [piece - box[:2] for piece in pieces]), pieces


def _sector_round(echoes: Field, pieces: Sequence[Points]) -> Field | None:
    """None if `echoes` are the bladder itself, drawn on black, or only the skin far above it."""
    drawn = Field.around(np.vstack(pieces), echoes.frame_size, sure=False)
    if echoes.shared_area(drawn) >= _FILLED_SHARE * echoes.area:
        return None
    if depths(pieces[0].mean(0)[None], echoes.outline)[0] > 0:
        return echoes
    if depths(pieces[0], echoes.outline).max() < -_ADJOINING_SHARE * max(echoes.box.size):
        return None
    # Urine that fills a corner or the apex has no echo beyond it to hold the hull out.
    return Field.around(np.vstack([echoes.outline, pieces[0]]), echoes.frame_size, sure=False)
