"""What earlier frames add to an outline, and for how long."""

from itertools import pairwise

import numpy as np
import pytest

from scopeline import Segmenter
from scopeline_calibration.field import find_field
from scopeline_models.evaluation.metrics import dice
from scopeline_models.runtime.motion import Motion, Move, Scene
from support.panning import flash, lesion_after, panned
from support.scenes import alive, disc, lesion_at, load, scene

RATES = (5, 12.5, 25, 60)


def played(model, picture_at, seconds, fps=25, **options):
    segmenter = Segmenter(model, **options)
    times = np.arange(round(seconds * fps)) / fps
    return {round(time, 3): segmenter.frame(picture_at(time), time) for time in times.tolist()}


def outlined(seen):
    return [time for time, segmentation in seen.items() if segmentation.found]


def test_a_sure_lesion_is_outlined_at_once_and_leaves_no_trail(model):
    seen = played(model, lambda time: panned(round(150 * time), 0.99 * (time > 0.1)), 0.5, 60)
    assert outlined(seen) == [time for time in seen if time > 0.1]
    for time in outlined(seen):
        assert dice(seen[time].labels, lesion_after(round(150 * time))) > 0.95
        assert not seen[time].held


def test_a_lesion_that_wavers_about_the_threshold_stays_outlined(model):
    def wavering(time):
        return panned(round(50 * time), 0.3 if round(25 * time) % 4 > 1 else 0.7)

    assert len(outlined(played(model, wavering, 1, memory=False))) == 13
    seen = played(model, wavering, 1)
    assert len(outlined(seen)) == 25
    assert min(dice(s.labels, lesion_after(round(50 * time))) for time, s in seen.items()) > 0.85


@pytest.mark.parametrize("fps", RATES)
def test_a_doubtful_lesion_must_last_as_long_at_any_frame_rate(model, fps):
    seen = played(model, lambda time: panned(0, 0.6 * (time > 0)), 0.8, fps)
    assert 0.19 < outlined(seen)[0] < 0.41


def test_what_was_never_outlined_is_not_lifted(model):
    assert not outlined(played(model, lambda time: panned(0, 0.4), 1))


@pytest.mark.parametrize("fps", RATES)
def test_a_lesion_that_vanishes_is_held_along_the_motion_for_under_200_ms(model, fps):
    seen = played(model, lambda time: panned(round(100 * time), 0.99 * (time < 0.401)), 0.8, fps)
    assert outlined(seen) == [time for time in seen if time < 0.599]
    for time in (time for time in outlined(seen) if time > 0.401):
        (held,) = seen[time].held
        assert held.age == pytest.approx(time - 0.4, abs=0.001)
        assert dice(seen[time].labels, lesion_after(round(100 * time))) > 0.8


def test_a_flash_is_bridged_and_the_outline_goes_on_where_the_tissue_now_is(model):
    def flashing(time):
        return flash() if 0.1 < time < 0.21 else panned(round(60 * time), 0.3 if time else 0.9)

    seen = played(model, flashing, 0.4)
    assert len(outlined(seen)) == 10
    assert [time for time, segmentation in seen.items() if segmentation.held] == [0.12, 0.16, 0.2]
    assert dice(seen[0.24].labels, lesion_after(14)) > 0.85


def test_only_the_lesion_that_is_hidden_is_held(model):
    both, one = panned(second=0.99), panned(probability=0, second=0.99)
    seen = played(model, lambda time: one if time else both, 0.08)[0.04]
    left, right = sorted(seen.outlines[0], key=lambda curve: curve[:, 0].min())
    assert (seen.is_held(0, left), seen.is_held(0, right)) == (True, False)
    assert dice(seen.carried(Move(), 0.17).labels, disc((330, 135), 22)) > 0.95


@pytest.mark.parametrize(
    ("picture", "time"),
    [(panned(0, 0, seed=1), 1.04), (panned(0, 0), 0.96), (panned(0, 0.3), 3.0)],
    ids=["cut", "step back", "gap"],
)
def test_nothing_is_kept_across_a_break(model, picture, time):
    segmenter = Segmenter(model)
    assert segmenter.frame(panned(), 1.0).found
    assert not segmenter.frame(picture, time).found


def test_a_raised_threshold_takes_an_outline_down_at_once(model):
    segmenter = Segmenter(model)
    assert segmenter.frame(panned(0, 0.7), 0.0).found
    segmenter.classes = tuple(tissue.at(0.8) for tissue in segmenter.classes)
    assert not segmenter.frame(panned(0, 0.7), 0.04).found


@pytest.mark.parametrize("shift", [-20, 7, 28])
def test_a_mask_is_carried_to_where_its_tissue_has_gone(model, shift):
    mask = Segmenter(model).frame(panned(), 0.0)
    carried = mask.carried(mask.move_to(panned(shift)), 0.1)
    assert dice(carried.labels, lesion_after(shift)) > 0.95 > dice(mask.labels, lesion_after(shift))


def test_a_mask_is_not_carried_across_a_cut(model):
    assert Segmenter(model).frame(panned(), 0.0).move_to(panned(seed=1)) is None


def test_a_mask_carried_onto_a_flash_is_dashed(model):
    mask = Segmenter(model).frame(panned(), 0.0)
    carried = mask.carried(mask.move_to(flash()), 0.04)
    assert carried.is_held(0, *carried.outlines[0])


@pytest.mark.parametrize(("faded", "until"), [(0.1, 1.2), (0.3, 2.0)])
def test_faint_support_keeps_an_outline_up_only_for_a_second(model, faded, until):
    seen = played(model, lambda time: panned(0, faded if time else 0.9), 2, 12.5)
    assert until - 0.15 < outlined(seen)[-1] < until
    assert seen[0.48].unsteadied[0, 64, 43] == pytest.approx(faded, abs=0.03)


def test_a_lesion_within_the_span_of_a_held_one_is_neither_dashed_nor_erased(model):
    inner, ring = disc((280, 135), 20), disc((280, 135), 75) & ~disc((280, 135), 55)
    lesion, segmenter = panned(), Segmenter(model)
    for time, region in ((0, inner | ring), (0.04, inner)):
        seen = segmenter.frame(np.where(region[..., None], lesion[135, 240], panned(0, 0)), time)
    curves = sorted(seen.outlines[0], key=np.ptp)
    assert [seen.is_held(0, curve) for curve in curves] == [False, True, True]
    assert dice(seen.carried(Move(), 0.17).labels, inner) > 0.9


def test_unrelated_real_pictures_are_cuts(real_data):
    files = sorted((real_data / "lesions/kvasir-seg/val/images").iterdir())[:41]
    scenes = [Scene(picture, find_field(picture)) for picture in map(load, files)]
    assert np.mean([Motion(*pair).cut for pair in pairwise(scenes)]) >= 0.9


def test_flickering_light_does_not_move_a_still_outline(model):
    views = [alive(scene(lesion_at(0)), frame) for frame in range(7)]
    for before, now in pairwise(views):
        mask = Segmenter(model).frame(before, 0.0)
        assert dice(mask.carried(mask.move_to(now), 0.04).labels, lesion_at(0)) > 0.97
