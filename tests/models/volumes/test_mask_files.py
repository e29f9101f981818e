import numpy as np
import pytest
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.grids import like
from scopeline_models.volumes.reading import read_mask, write_mask
from scopeline_models.volumes.scan import Scan
from support.oriented import ORIENTATIONS, labels_on, noise, voxels_of

SCAN = Scan(noise((0.2, -0.3, 0.4)), "scan")
MASK = labels_on(SCAN.image)
LABELS = voxels_of(MASK)
MARKED = LABELS > 0


@pytest.fixture
def read_back(tmp_path):
    def read(mask, name="mask.nii"):
        image = mask if isinstance(mask, sitk.Image) else like(mask, SCAN.image)
        sitk.WriteImage(image, tmp_path / name)
        found = read_mask(tmp_path / name, SCAN)
        assert found.GetPixelID() == sitk.sitkUInt8
        assert found.IsSameImageGeometryAs(SCAN.image, 0, 0)
        return voxels_of(found)

    return read


def test_a_mask_in_any_axis_order_or_cropped_comes_back_exactly(read_back):
    for orientation in ORIENTATIONS[::5]:
        for mask in (MASK, MASK[1:8, 1:5, 1:4], sitk.ConstantPad(MASK, (2, 2, 2))):
            assert np.array_equal(read_back(sitk.DICOMOrient(mask, orientation)), LABELS)


def test_a_mask_on_a_finer_grid_is_resampled(read_back):
    finer = sitk.Expand(MASK, (2, 3, 2), sitk.sitkNearestNeighbor)
    assert np.array_equal(read_back(finer), LABELS)


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        (MARKED * np.uint8(255), MARKED),
        (MARKED * np.uint16(65535), MARKED),
        (MARKED * 1.0, MARKED),
        (np.where(MARKED, 1, np.nan), MARKED),
        (np.where(MARKED, 0.6, 0.03), MARKED),
        (LABELS * 1.00001, LABELS),
        (LABELS.astype(np.int64), LABELS),
        ((LABELS == 2) * np.uint8(2), (LABELS == 2) * 2),
        (LABELS * 0, LABELS * 0),
    ],
)
def test_values_as_programs_store_them(read_back, stored, meant):
    assert np.array_equal(read_back(stored), meant)


@pytest.mark.parametrize("scale", [1, 1 / 900, 0.013])
def test_a_scan_is_not_taken_for_a_mask(read_back, scale):
    for voxels in (voxels_of(SCAN.image) * scale, np.abs(voxels_of(SCAN.image)) // 4 * scale):
        with pytest.raises(ScopelineError, match="like a scan"):
            read_back(voxels)


def test_a_mask_that_lies_elsewhere_is_refused(read_back):
    shifted = sitk.Image(MASK)
    shifted.SetOrigin(MASK.TransformIndexToPhysicalPoint((1, 0, 0)))
    for mask in (shifted, sitk.GetImageFromArray(LABELS)):
        with pytest.raises(ScopelineError, match="lies elsewhere"):
            read_back(mask)
    with pytest.raises(ScopelineError, match="63 of its 93 marked voxels outside"):
        read_back(sitk.ConstantPad(MASK, (0, 0, 1), constant=1))


@pytest.mark.parametrize(("second", "label"), [(1, 2), (7, 7)])
def test_slicer_layers_become_labels_and_the_earlier_wins(read_back, second, label):
    over = np.roll(LABELS == 1, 1, axis=2)
    layers = like(np.stack([LABELS == 1, over * second], -1).astype(np.uint8), SCAN.image)
    layers = layers[1:4, 2:5, 1:4]
    for number, value in enumerate((1, second)):
        for key, stated in {"ID": "a", "Layer": number, "LabelValue": value}.items():
            layers[f"Segment{number}_{key}"] = str(stated)
    assert np.array_equal(read_back(layers, "a.seg.nrrd"), np.where(LABELS == 1, 1, over * label))


@pytest.mark.parametrize("suffix", [".nii", ".NII.gz", ".nrrd", ".mha"])
def test_a_written_mask_has_the_geometry_and_no_header_text(tmp_path, suffix):
    mask, path = sitk.Image(MASK), tmp_path / "é" / f"masque opéré{suffix}"
    mask["descrip"] = mask["ITK_FileNotes"] = mask["aux_file"] = "ROE Jane"
    write_mask(mask, path)
    assert list(path.parent.iterdir()) == [path]
    written = sitk.ReadImage(path.rename(tmp_path / f"plain{suffix.lower()}"))
    assert written.IsSameImageGeometryAs(MASK, 1e-4, 1e-6)
    assert np.array_equal(voxels_of(written), LABELS)
    assert not any("ROE" in written[key] for key in written.GetMetaDataKeys())


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "mask.nii").mkdir()
    with pytest.raises(OSError, match=r"mask\.nii"):
        write_mask(MASK, tmp_path / "mask.nii")
    assert [path.name for path in tmp_path.iterdir()] == ["mask.nii"]
