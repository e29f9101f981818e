"""The bladder as one picture shows it, before any scale is applied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scopeline.studies.bladder.outline import area_of, smoothed
from scopeline_calibration.arrays import Picture, Points
from scopeline_calibration.field import Box, Field
from scopeline_calibration.scale import Pane
from scopeline_calibration.view.panes import are_two_panes
from scopeline_calibration.view.sector import reaches_edge

# Of the largest piece's area.
_SECOND_PIECE_SHARE = 0.15
# In pixels, so that a bladder's own wall is not taken for a pane's border.
_WALL = 2


@dataclass(frozen=True, eq=False)
class Section:
    """`pieces` are in the picture's pixels, largest first. Only the largest is measured.

    `place` counts from 0 among the picture's `panes`, and `frame` from 1 through a clip.
    """

    picture: Picture
    pane: Pane
    sector: Field | None
    pieces: Sequence[Points]
    place: int = 0
    panes: int = 1
    frame: int = 1

    @cached_property
    def outline(self) -> Points:
        return smoothed(self.pieces[0])

    @cached_property
    def area(self) -> float:
        return area_of(self.pieces[0])

    @property
    def in_pieces(self) -> bool:
        return _has_second(self.pieces)

    def around(self, edge: Points, margin: float) -> Field:
        """`edge` with a `margin` on each side, as a share of its size."""
        grown = edge + (edge - edge.mean(0)) * 2 * margin
        return Field.around(grown, (self.picture.shape[1], self.picture.shape[0]), sure=False)

    @cached_property
    def cut_off(self) -> bool:
        """Whether it reaches the edge of the sector or, where there is none, of the pane."""
        if self.sector is None:
            near, far = np.reshape(self.pane.box, (2, 2))
            return bool(np.minimum(self.pieces[0] - near, far - self.pieces[0]).min() < 0.5)
        return reaches_edge(self.outline, self.sector, self.picture)


def divide_between(
    pieces: Sequence[Points], echoes: Box, picture: Picture | None
) -> tuple[int, int] | None:
    """A place and its axis, if each half of `echoes` is a pane with a bladder to itself.

    A cyst is a second piece too, so the `picture` must show two panes, unless it has no sector
    and is left out.
    """
    if not _has_second(pieces):
        return None
    for axis in (0, 1):
        first, second = sorted((piece[:, axis] for piece in pieces[:2]), key=np.min)
        middle, slack = (echoes[axis] + echoes[axis + 2]) / 2, 0.05 * echoes.size[axis]
        if first.max() < min(second.min(), middle + slack) and second.min() > middle - slack:
            gap = round(first.max()) + _WALL, round(second.min()) - _WALL
            if picture is None or are_two_panes(picture, echoes, gap, axis):
                return round(np.clip(middle, first.max(), second.min())), axis
    return None


def _has_second(pieces: Sequence[Points]) -> bool:
    return len(pieces) > 1 and area_of(pieces[1]) > _SECOND_PIECE_SHARE * area_of(pieces[0])
