import numpy as np
import pytest
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.alignment import registration
from scopeline_models.volumes.alignment.lungs import body_of, lung_centroid
from scopeline_models.volumes.alignment.registration import RegistrationFigures, judge, register
from scopeline_models.volumes.grids import like
from scopeline_models.volumes.reading import read_scan
from support.dicom_scans import unpacked
from support.patients import moved
from support.volumes import chest
from support.warps import KnownWarp, hurry_registration

CHEST = chest()


@pytest.fixture
def unbent(monkeypatch):
    """Leaves the start to be judged by itself, which also spares seconds."""
    monkeypatch.setattr(registration, "fit_bspline", lambda *_: sitk.Transform())


def test_lungs_are_found_beside_a_hollow_couch():
    values = sitk.GetArrayFromImage(
        padded := sitk.ConstantPad(CHEST.image, (0,) * 3, (0, 20, 0), -1000)
    )
    values[:, 46:66, 2:62], values[:, 47:65, 3:61] = 200, -850
    ct = like(values, padded)
    shape = sitk.LabelShapeStatisticsImageFilter()
    shape.Execute(CHEST.structures["lung"])
    assert lung_centroid(ct, body_of(ct)) == pytest.approx(shape.GetCentroid(1), abs=1)
    neck = CHEST.image[:, :, -3:]
    assert lung_centroid(neck, body_of(neck)) is None


def test_a_warp_is_recovered_and_leaves_no_trace(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    warp = KnownWarp(CHEST.image, seed=1, peak_mm=10, widths_mm=(50, 80))
    other = warp.applied(CHEST.image, (3.0, 3.0, 3.0), noise=10)
    done = register(CHEST.image, other)
    # Only where the phantom has edges is there anything to match.
    tumour = np.random.default_rng(0).normal((0, 18, 0), 12, (50, 3))
    assert warp.errors(done.transform, tumour).mean() < 1.5
    assert warp.errors(sitk.TranslationTransform(3, warp.offset), tumour).mean() > 3
    assert (done.figures.start, done.warnings) == ("lungs", ())
    assert done.figures.match_after > done.figures.match_before
    assert (capfd.readouterr(), [*tmp_path.iterdir()]) == (("", ""), [])


def test_the_answer_is_always_the_same_in_any_orientation(monkeypatch):
    hurry_registration(monkeypatch)
    other = KnownWarp(CHEST.image, seed=2).applied(CHEST.image, (3.0, 3.0, 3.0), noise=10)
    done = register(CHEST.image, other)
    again = register(sitk.DICOMOrient(CHEST.image, "RAI"), sitk.DICOMOrient(other, "SLA"))
    assert done.figures.mean_warp_mm > 0.1
    assert np.allclose(again.transform.GetParameters(), done.transform.GetParameters())


@pytest.mark.parametrize("slices", [np.s_[21:], np.s_[26:]], ids=["cut lungs", "no lungs"])
def test_without_whole_lungs_the_start_is_searched_for_and_flagged(unbent, slices):
    lopsided = sitk.Image(CHEST.image)
    lopsided[20:30, 30:40, 27:30] = 900
    done = register(lopsided[:, :, slices], moved(lopsided, (500, -80, 1000)))
    assert done.transform.TransformPoint((0, 0, 60)) == pytest.approx((500, -80, 1060), abs=12)
    assert "began from a search" in done.warnings[0]


def test_another_body_or_none_is_refused(unbent):
    turned = like(
        sitk.GetArrayFromImage(CHEST.image).swapaxes(0, 1), sitk.Image((64, 32, 48), sitk.sitkUInt8)
    )
    turned.SetSpacing((2.5, 6, 4))
    with pytest.raises(ScopelineError, match="do not match once registered"):
        register(CHEST.image, turned)
    with pytest.raises(ScopelineError, match="own CT shows no body"):
        register(CHEST.image, CHEST.image * 0 - 1000)


def test_a_sliver_is_refused():
    with pytest.raises(ScopelineError, match="too few slices"):
        register(CHEST.image, CHEST.image[:, :, 15:17])


def test_a_fold_is_refused(monkeypatch):
    folded = sitk.BSplineTransformInitializer(CHEST.image, (12, 12, 12))
    pushes = np.zeros((3, 15, 15, 15))
    pushes[0, 7, 7, 6:8] = 80, -80
    folded.SetParameters(pushes.ravel().tolist())
    monkeypatch.setattr(registration, "fit_bspline", lambda *_: folded)
    with pytest.raises(ScopelineError, match="folds tissue"):
        register(CHEST.image, CHEST.image)


def test_a_doubtful_registration_is_flagged():
    sound = RegistrationFigures(
        start="lungs",
        shift_mm=300,
        mean_warp_mm=5,
        largest_warp_mm=15,
        match_before=0.7,
        match_after=0.95,
        least_jacobian=0.7,
    )
    assert judge(sound) == ()
    for change in ({"match_after": 0.8}, {"largest_warp_mm": 50}, {"least_jacobian": 0.1}):
        assert len(judge(sound.changed(**change))) == 1


def test_a_known_warp_of_a_real_chest_is_recovered(real_data, tmp_path):
    ct = read_scan(next(unpacked(real_data, "chest-dicom", tmp_path).rglob("image"))).image
    warp = KnownWarp(ct, seed=200, peak_mm=15)
    done = register(ct, warp.applied(ct, (2.7, 2.7, 3.27), noise=30))
    assert warp.errors(done.transform).mean() <= 2
