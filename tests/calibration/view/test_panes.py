import numpy as np
import pytest

from scopeline_calibration.view.panes import are_two_panes
from scopeline_calibration.view.sector import find_sector
from support.ultrasound import Scanner

FANS = [Scanner().screen(seed=seed)[50:, 30:600] for seed in (0, 1)]
RECTANGLES = [fan[150:370, 200:380] for fan in FANS]


def is_parted(picture, axis):
    box = find_sector(picture := np.ascontiguousarray(picture)).box
    middle = (box[axis] + box[axis + 2]) // 2
    return are_two_panes(picture, box, (middle - 30, middle + 30), axis)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("panes", [FANS, RECTANGLES], ids=["fans", "rectangles"])
def test_two_panes_are_told_from_one(panes, axis):
    assert is_parted(np.concatenate(panes, 1 - axis), axis)
    assert not is_parted(panes[0], axis)


def test_a_divider_parts_a_rectangle():
    divided = RECTANGLES[0].copy()
    divided[:, 88:92] = 0
    assert is_parted(divided, 0)
