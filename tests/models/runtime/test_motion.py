import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from scopeline_calibration.field import Field
from scopeline_models.evaluation.metrics import dice
from scopeline_models.runtime.motion import Motion, Scene, in_pixels
from support.panning import through_fibres
from support.scenes import TISSUE, disc, textured

SIZE = 400, 320
WHOLE = Field.around(np.array([(0, 0), (400, 0), SIZE, (0, 320)]), SIZE, sure=True)
TISSUE_VIEW, REGION = textured(TISSUE, SIZE), disc((170, 150), 45, SIZE).view(np.uint8)
shifts = st.integers(-14, 14)


@settings(max_examples=25)
@given(st.floats(-5, 5), st.floats(0.93, 1.07), shifts, shifts, st.sampled_from([None, 4, 5, 7]))
def test_a_turn_zoom_and_shift_are_followed_even_behind_a_honeycomb(turn, zoom, x, y, pitch):
    true = cv2.getRotationMatrix2D((200, 160), turn, zoom) + np.array([[0, 0, x], [0, 0, y]])
    views = TISSUE_VIEW, cv2.warpAffine(TISSUE_VIEW, true, SIZE, borderMode=cv2.BORDER_REFLECT)
    motion = Motion(*(Scene(through_fibres(v, pitch) if pitch else v, WHOLE, pitch) for v in views))
    found = in_pixels(motion.similarity(REGION), SIZE)
    assert not motion.cut
    assert dice(*(cv2.warpAffine(REGION, matrix, SIZE) for matrix in (true, found))) > 0.96
