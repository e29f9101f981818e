import numpy as np
import pytest

from scopeline import ScopelineError, Segmenter
from support.bundles import BLUE, GREEN, write_bundle
from support.command import scopeline
from support.labels import example


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    return [
        write_bundle(folder / name, {name: ("#00ccff", weights)}, caution=f"Only {name}.")
        for name, weights in (("ablated", BLUE), ("Tumour", GREEN))
    ]


def test_two_bundles_run_as_one_with_tumour_first_in_its_own_colour(pair, model):
    both, picture = Segmenter(pair), example(1)[0]
    assert np.array_equal(both.still(picture).labels, Segmenter(model).still(picture).labels)
    assert [tissue.name for tissue in both.classes] == ["Tumour", "ablated"]
    assert len({tissue.colour for tissue in both.classes}) == 2
    assert (both.identity.name, both.identity.caution) == (
        *("ablated + Tumour", "Only ablated. Only Tumour."),
    )


def test_bundles_of_different_sizes_keep_their_outlines(pair):
    picture = example(1)[0]
    alone, joined = (Segmenter(models).still(picture) for models in (pair[0], [pair[0], "starter"]))
    assert (alone.mask(0) != joined.mask(1)).sum() < 0.02 * alone.mask(0).sum()


def test_two_models_of_one_class_are_refused(pair, model):
    with pytest.raises(ScopelineError, match="Two of the models outline"):
        Segmenter([model, pair[1]])


@pytest.mark.parametrize("command", ["live", "replay"])
def test_the_windows_take_several_models(pair, clip, command):
    models = [word for bundle in pair for word in ("--model", bundle)]
    run = scopeline(command, clip, *models, "--seconds", 0.5, display="offscreen")
    assert (run.returncode, run.stderr) == (0, "")
