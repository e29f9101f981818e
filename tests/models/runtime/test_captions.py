import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline import ScopelineError, Segmenter
from scopeline_models.runtime.bundle import load_bundle
from scopeline_models.runtime.captions import CHANGE_AFTER_S, SteadyCaptions, caption_line
from support.bundles import edit_manifest, write_bundle, write_naming_bundle
from support.scenes import alive, disc, lesion_at, scene


def steadied(votes, fps):
    captions = SteadyCaptions()
    return [captions.update([vote], n / fps)[0] for n, vote in enumerate(votes)]


@given(
    st.lists(st.booleans(), min_size=1, max_size=90), st.booleans(), st.sampled_from([5, 25, 60])
)
def test_a_lasting_change_shows_within_the_stated_time_whatever_came_before(past, now, fps):
    assert steadied(past + [now] * (int(CHANGE_AFTER_S * fps) + 1), fps)[-1] is now


@given(st.lists(st.booleans(), min_size=2, max_size=200))
def test_a_caption_never_blinks(votes):
    changes = np.flatnonzero(np.diff(steadied(votes, 60)))
    assert (np.diff(changes) / 60 >= 0.2).all()


def test_a_model_in_two_minds_changes_nothing_and_a_seek_starts_afresh():
    assert set(steadied([True, False] * 50, 25)) == {True}
    assert set(steadied([False, True] * 50, 25)) == {False}
    captions = SteadyCaptions()
    moments = (True, 5.0), (False, 1.0), (True, 9.0)
    assert [captions.update([vote], time) for vote, time in moments] == [[True], [False], [True]]


def test_captions_that_do_not_fit_are_counted():
    assert caption_line(["Trachea", "Main carina"]) == "In view: Trachea, Main carina"
    assert caption_line(["Trachea", "B" * 20, "C"], lambda t: len(t) < 30).endswith("a and 2 more")
    assert caption_line(()) != caption_line(None)


def test_a_still_gets_its_own_labels_and_a_video_steady_ones(tmp_path):
    segmenter = Segmenter(write_naming_bundle(tmp_path / "model"))
    carina, trachea = scene(lesion_at(0)), scene(None, lesion_at(0))
    still = segmenter.still(trachea)
    assert (still.captions, still.found) == (("Trachea",), ())
    assert still.frame_labels["Main carina"] < 0.5 < still.frame_labels["Trachea"]
    video = [carina] * 5 + [trachea] + [carina] * 5 + [trachea] * 12 + [0 * carina] * 6
    seen = [segmenter.frame(alive(p, n), n / 25).in_view for n, p in enumerate(video)]
    assert set(seen[:16]) == {("Main carina",)}
    assert (seen[22], seen[-1]) == (("Trachea",), None)


def test_models_run_together_with_all_their_labels(tmp_path, model):
    names = write_naming_bundle(tmp_path / "names", outlines=False)
    seen = Segmenter([names, model]).still(scene(lesion_at(0), disc((330, 135), 30)))
    assert (seen.found, seen.captions) == (("tumour", "ablated"), ("Main carina", "Trachea"))
    with pytest.raises(ScopelineError, match="Two of the models name 'Main carina'"):
        Segmenter([names, write_naming_bundle(tmp_path / "again")])
    sonic = write_bundle(tmp_path / "sonic")
    edit_manifest(sonic, lambda fields: fields.update(modality="ultrasound"))
    with pytest.raises(ScopelineError, match="one for ultrasound"):
        Segmenter([names, sonic])


def test_a_model_without_outlines_never_says_nothing_found(tmp_path):
    segmenter = Segmenter(write_naming_bundle(tmp_path / "model", outlines=False))
    for seen in (
        segmenter.still(scene()),
        segmenter.frame(scene(), 0),
        segmenter.frame(scene(), 0.04),
    ):
        assert (seen.summary, seen.in_view, seen.outlines) == ("Captions only", (), ())
    assert segmenter.still(0 * scene()).summary.startswith("Not looking")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda fields: fields["frame_labels"].pop(), "no output of shape"),
        (lambda fields: fields["graphs"]["segment"]["outputs"].pop(), "no output of shape"),
        (lambda fields: fields["frame_labels"][0].update(name="TRACHEA"), "same name"),
        (lambda fields: fields.update(frame_labels=[], classes=[]), "neither"),
    ],
)
def test_frame_labels_must_agree_with_the_graph(tmp_path, change, cause):
    edit_manifest(folder := write_naming_bundle(tmp_path / "model"), change)
    with pytest.raises(ScopelineError, match=cause):
        load_bundle(folder)
