import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st

from scopeline.studies.kidney.sides import Kidney, assign_sides
from support.kidneys import (
    LEFT,
    LOW_LEFT,
    LOW_RIGHT,
    ORIENTATIONS,
    RIGHT,
    VOXEL_ML,
    X,
    Z,
    blob,
    scan_of,
    trunk,
)

L, R, NONE = blob(*LEFT), blob(*RIGHT), blob((0, 0, 999), (1, 1, 1))
ISTHMUS = blob((0, 20, 25), (55, 10, 14))


def labels_of(sides):
    return sitk.GetArrayFromImage(sides.labels)


def told(sides):
    return " ".join(sides.warnings)


@pytest.mark.parametrize(
    ("left", "right", "transplant", "warning"),
    [
        (L, R, NONE, ""),
        (L, NONE, NONE, "only one kidney, counted as the left"),
        (NONE, R, NONE, "only one kidney, counted as the right"),
        (L, R, blob(*LOW_RIGHT), "A third kidney"),
        (L, R, blob(*LOW_LEFT) | blob(*LOW_RIGHT), "transplant is in 2 pieces"),
        (L, NONE, blob(*LOW_RIGHT), "native kidney in the pelvis looks the same"),
        (L, NONE, blob(*LOW_LEFT), "native kidney in the pelvis looks the same"),
        (blob(LEFT[0], (13, 13, 25)), blob(RIGHT[0], (13, 13, 25)), blob(*LOW_LEFT), "A third"),
        (L & (abs(Z - 62) > 12), R & (abs(Z - 50) > 12), NONE, "left kidney is in 2 pieces"),
        (L & (abs(X - 62) > 3), NONE, NONE, "left kidney is in 2 pieces"),
        (L | blob((138, 0, 80), (14, 28, 30)), NONE, NONE, "left kidney is in 2 pieces"),
        (
            blob((72, 20, 45), (60, 55, 105)),
            blob((-70, 20, 40), (58, 55, 100)),
            blob((-55, -45, -105), (30, 26, 44)),
            "A third kidney",
        ),
        (L, blob((-62, 25, -15), RIGHT[1]), NONE, "may be a transplant"),
        (L, blob(RIGHT[0], (8, 8, 12)), NONE, "right kidney has only"),
        (blob((62, 25, 130), LEFT[1]), blob((-62, 25, 100), RIGHT[1]), NONE, "left kidney reaches"),
        (blob((72, 10, 30), (64, 62, 115)), blob((-70, 10, 25), (62, 60, 110)), NONE, ""),
        (blob((72, 10, 0), (64, 62, 140)) & (Z != 4), NONE, NONE, "2 pieces"),
    ],
)
def test_each_kidney_is_told_by_its_place(left, right, transplant, warning):
    sides = assign_sides(*scan_of(left | right | transplant))
    assert np.array_equal(labels_of(sides), left + 2 * right + 3 * transplant)
    expected = [part.sum() * VOXEL_ML for part in (left, right, transplant)]
    assert [*sides.ml.values()] == pytest.approx(expected)
    assert warning in told(sides) if warning else not sides.warnings
    assert "midline" not in told(sides)


def test_a_horseshoe_is_parted_at_its_isthmus():
    sides = assign_sides(*scan_of(L | R | ISTHMUS))
    labels = labels_of(sides)
    assert (labels[L | (ISTHMUS & (X > 10))] == Kidney.LEFT).all()
    assert (labels[R | (ISTHMUS & (X < -10))] == Kidney.RIGHT).all()
    assert "fused" in told(sides)


@pytest.mark.parametrize(("kidney", "side"), [(L, Kidney.LEFT), (R, Kidney.RIGHT)])
@pytest.mark.parametrize("trouble", ["off-centre", "bias", "wrap-around"])
def test_a_lone_kidneys_side_comes_from_the_anatomy(kidney, side, trouble):
    sign, voxels = 1 if side is Kidney.LEFT else -1, trunk(kidney)
    if trouble == "bias":
        voxels *= np.exp(sign * X / 150)
    if trouble == "wrap-around":
        voxels += np.roll(voxels, 52, axis=2) * (X < 0) + np.roll(voxels, -52, axis=2) * (X > 0)
    shown = (
        slice(14, 66) if trouble == "wrap-around" else slice(29, None) if sign > 0 else slice(51)
    )
    image, mask = (part[shown, :, :] for part in scan_of(kidney, voxels))
    for part in (image, mask):  # So that x = 0 is on the wrong side of the kidney.
        part.SetOrigin(np.subtract(part.GetOrigin(), (sign * 120, 0, 0)).tolist())
    sides = assign_sides(image, mask)
    assert sides.ml[side] == pytest.approx(kidney.sum() * VOXEL_ML)
    assert "does not show" not in told(sides) or trouble == "wrap-around"


@pytest.mark.parametrize("blank", ["even", "noise", "shading", "the mask"])
def test_a_featureless_scan_settles_a_pair_and_owns_up_to_guessing_one(blank):
    def measured(kidneys):
        voxels = {
            "even": np.zeros(L.shape),
            "noise": np.random.default_rng(1).random(L.shape),
            "shading": np.exp(-(((X - 90) / 200) ** 2)) + 0 * L,
            "the mask": kidneys * 200,
        }[blank]
        return assign_sides(*(part[20:, :, :] for part in scan_of(kidneys, voxels)))

    both, one = measured(L | R), measured(L)
    assert np.array_equal(labels_of(both), (L + 2 * R)[..., 20:])
    assert "midline" not in told(both)
    assert one.ml[Kidney.LEFT] == pytest.approx(L.sum() * VOXEL_ML)
    assert "does not show the body's midline" in told(one)


def boxes(shape, spacing, origin, *places):
    """A scan of noise, and labels 1, 2 and so on in boxes."""
    labels = np.zeros(shape, np.uint8)
    for label, place in enumerate(places, 1):
        labels[place] = label
    parts = [*map(sitk.GetImageFromArray, (np.random.default_rng(2).random(shape), labels))]
    for part in parts:
        part.SetSpacing(spacing)
        part.SetOrigin(origin)
    return *parts, labels


@pytest.mark.parametrize("gap", [2, 12])
def test_a_small_pair_to_one_side_of_a_featureless_scan_is_still_a_pair(gap):
    left, right = np.s_[2:8, 4:12, 14 + gap : 26 + gap], np.s_[2:8, 4:12, 2:14]
    image, mask, labels = boxes((10, 16, 100), (1.5, 1.5, 4), (0, 0, 0), left, right)
    assert np.array_equal(labels_of(assign_sides(image, mask)), labels)


@pytest.mark.parametrize(("origin", "side"), [(30, Kidney.LEFT), (-110, Kidney.RIGHT)])
def test_a_field_round_one_kidney_leaves_its_side_to_the_scanner(origin, side):
    image, mask, _ = boxes((10, 16, 21), (4, 4, 8), (origin, 0, 0), np.s_[2:8, 4:12, 5:16])
    assert assign_sides(image, mask).ml[side]


def test_what_surrounds_a_kidney_is_no_midline():
    fat = 200.0 * blob((70, 25, 65), (60, 60, 200))
    sides = assign_sides(*scan_of(L, fat))
    assert sides.ml[Kidney.LEFT]
    assert "does not show the body's midline" in told(sides)


def test_all_48_orders_and_flips_give_the_same_labels():
    coarse = [part[::2, ::2, ::2] for part in scan_of(L | R | ISTHMUS | blob(*LOW_RIGHT))]
    lone = [part[::2, ::2, ::2] for part in scan_of(R)]
    assert len(ORIENTATIONS) == 48
    for parts in (coarse, lone):
        usual = assign_sides(*parts)
        for letters in ORIENTATIONS:
            sides = assign_sides(*(sitk.DICOMOrient(part, letters) for part in parts))
            assert (sides.ml, sides.warnings) == (usual.ml, usual.warnings)
            back = sitk.GetArrayFromImage(sitk.DICOMOrient(sides.labels, "LPS"))
            assert np.array_equal(back, labels_of(usual))


@settings(max_examples=25)
@given(
    st.integers(0, 2**32 - 1),
    st.floats(0.001, 1),
    st.tuples(*[st.floats(0.3, 40)] * 3),
    st.tuples(*[st.integers(-12, 12).map(lambda n: n * np.pi / 12)] * 3),
)
def test_any_mask_on_any_grid_is_measured_whole(seed, density, spacing, angles):
    rng = np.random.default_rng(seed)
    marked = rng.random(rng.integers(2, 14, 3)) < density
    image, mask = map(sitk.GetImageFromArray, (rng.random(marked.shape), marked * np.uint8(7)))
    for part in (image, mask):
        part.SetSpacing(spacing)
        part.SetDirection(sitk.Euler3DTransform((0, 0, 0), *angles).GetMatrix())
    sides = assign_sides(image, mask)
    assert np.array_equal(labels_of(sides) > 0, marked)
    assert sum(sides.ml.values()) == pytest.approx(marked.sum() * np.prod(spacing) / 1000)


def test_real_kidneys_get_their_authors_sides_together_and_alone(real_data):
    for path in sorted((real_data / "kidney-mri/chaos/masks").iterdir())[::5]:
        image, truth = sitk.ReadImage(path.parents[1] / "images" / path.name), sitk.ReadImage(path)
        for mask in (truth, truth * (truth == 1), truth * (truth == 2)):
            labels = labels_of(assign_sides(image, mask > 0))
            assert np.array_equal(labels, sitk.GetArrayFromImage(mask))
