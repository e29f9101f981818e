import shutil
import subprocess
from contextlib import suppress

import highdicom as hd
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.contours import filled, outlines
from scopeline_models.volumes.dicom.rtstruct import read_rtstruct, roi_names, write_rtstruct
from scopeline_models.volumes.dicom.seg import write_seg
from scopeline_models.volumes.grids import like
from scopeline_models.volumes.reading import read_scan
from scopeline_models.volumes.scan import Scan
from support.dicom_scans import datasets_of, enhanced, item, save_series, unpacked, write_series
from support.oriented import assert_same_in_patient, noise, voxels_of

OBLIQUE = (0.2, -0.3, 0.4)
ANONYMISED = dict.fromkeys(
    [
        "PatientName",
        "PatientID",
        "PatientBirthDate",
        "PatientSex",
        "StudyID",
        "StudyDate",
        "StudyTime",
        "AccessionNumber",
        "ReferringPhysicianName",
        "SliceThickness",
        "SpecificCharacterSet",
    ]
)


def square(low, high):
    return np.array([(low, low), (high, low), (high, high), (low, high)], float)


def masks_on(scan):
    """Full of holes, islands and single voxels, and overlapping."""
    chance = np.random.default_rng(1).random(scan.image.GetSize()[::-1])
    marked = {"gtv": chance > 0.8, "肺 gauche é": chance > 0.2}
    return {name: like(each.astype(np.uint8), scan.image) for name, each in marked.items()}


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return read_scan(write_series(tmp_path_factory.mktemp("ct"), noise(OBLIQUE)))


@pytest.fixture(scope="module")
def written(tmp_path_factory, scan):
    path = tmp_path_factory.mktemp("out") / "rs.dcm"
    write_rtstruct(path, scan, masks_on(scan), "model")
    return path


@pytest.fixture(params=["flipped", "latin-1", "anonymised", "enhanced"])
def any_scan(request, tmp_path):
    image = noise(OBLIQUE, (3, 7, 9))
    slices = {
        "flipped": lambda: datasets_of(sitk.DICOMOrient(image, "RAI")),
        "latin-1": lambda: datasets_of(image, SpecificCharacterSet="ISO_IR 100", PatientName="É^ü"),
        "anonymised": lambda: datasets_of(image, **ANONYMISED),
        "enhanced": lambda: [enhanced(datasets_of(image)[::-1])],
    }[request.param]()
    return read_scan(save_series(tmp_path / "ct", slices))


def assert_valid(path, scan):
    data = pydicom.dcmread(path)
    assert data.PatientName == scan.series.sources[0].header.get("PatientName", "")
    assert all(keyword in data for keyword in ("PatientID", "StudyID", "AccessionNumber"))
    assert "unapproved, research use only" in data.SeriesDescription
    decimals = (np.ravel(each.value) for each in data.iterall() if each.VR == "DS")
    assert max(len(str(number)) for numbers in decimals for number in numbers) <= 16
    if shutil.which("dciodvfy"):
        report = subprocess.run(["dciodvfy", path], capture_output=True, check=False).stderr
        assert b"Error" not in report, report.decode(errors="replace")
    return data


def source_of(reference, scan):
    wanted = (reference.ReferencedSOPInstanceUID, reference.get("ReferencedFrameNumber"))
    return [(each.header.SOPInstanceUID, each.frame) for each in scan.series.sources].index(wanted)


@given(arrays(bool, (9, 10), elements=st.booleans(), fill=st.nothing()) | arrays(bool, (9, 10)))
def test_outlines_fill_to_the_same_voxels_whether_counted_or_united(plane):
    contours = outlines(plane)
    assert np.array_equal(sum(filled([each], plane.shape) for each in contours) + 0 * plane, plane)
    assert not contours or np.array_equal(filled(contours, plane.shape), plane)


def test_nested_contours_alternate_and_only_centres_count():
    found = filled([square(-3, 6.9), square(0.6, 5.4), square(2.9, 3.1)], (8, 8))
    expected = np.zeros((8, 8))
    expected[:7, :7], expected[1:6, 1:6], expected[3, 3] = 1, 0, 1
    assert np.array_equal(found, expected)


def test_a_structure_set_is_valid_and_reads_back_exactly(tmp_path, any_scan):
    masks = masks_on(any_scan)
    write_rtstruct(tmp_path / "rs", any_scan, masks | {"empty": masks["gtv"] * 0}, "modèle")
    found = read_rtstruct(tmp_path / "rs", any_scan)
    assert list(found) == roi_names(tmp_path / "rs") == list(masks)
    for name, mask in masks.items():
        assert_same_in_patient(found[name], mask)
    data = assert_valid(tmp_path / "rs", any_scan)
    assert data.ApprovalStatus == "UNAPPROVED"
    assert [roi.ROIGenerationAlgorithm for roi in data.StructureSetROISequence] == ["AUTOMATIC"] * 3
    for contour in data.ROIContourSequence[0].ContourSequence:
        index = any_scan.image.TransformPhysicalPointToContinuousIndex(contour.ContourData[:3])
        assert index[2] == pytest.approx(
            source_of(*contour.ContourImageSequence, any_scan), abs=1e-3
        )


def test_a_seg_is_valid_and_lies_where_the_masks_do(tmp_path, any_scan):
    masks = masks_on(any_scan)
    write_seg(tmp_path / "seg", any_scan, masks | {"empty": masks["gtv"] * 0}, "modèle")
    data = assert_valid(tmp_path / "seg", any_scan)
    assert [each.SegmentLabel for each in data.SegmentSequence] == [*masks, "empty"]
    assert {each.SegmentAlgorithmType for each in data.SegmentSequence} == {"AUTOMATIC"}
    assert data.ContentQualification == "RESEARCH"
    for groups in data.PerFrameFunctionalGroupsSequence:
        position = groups.PlanePositionSequence[0].ImagePositionPatient
        source = source_of(*groups.DerivationImageSequence[0].SourceImageSequence, any_scan)
        assert any_scan.image.TransformPhysicalPointToIndex(position) == (0, 0, source)
    volume = hd.seg.segread(tmp_path / "seg").get_volume()
    for segment, mask in enumerate(masks.values()):
        points = volume.map_indices_to_reference(np.argwhere(volume.array[..., segment]))
        found = sorted(mask.TransformPhysicalPointToIndex(point)[::-1] for point in points)
        assert np.array_equal(found, np.argwhere(voxels_of(mask)))


def test_nothing_found_can_be_written(tmp_path, scan, caplog):
    nothing = {"gtv": masks_on(scan)["gtv"] * 0}
    write_seg(tmp_path / "seg", scan, nothing, "model")
    write_rtstruct(tmp_path / "rs", scan, nothing, "model")
    assert not assert_valid(tmp_path / "seg", scan).pixel_array.any()
    assert read_rtstruct(tmp_path / "rs", scan) == {}
    assert not caplog.text


@pytest.mark.parametrize("write", [write_rtstruct, write_seg])
def test_there_must_be_images_to_refer_to(tmp_path, scan, write):
    bare = read_scan(write_series(tmp_path / "ct", scan.image, FrameOfReferenceUID=None))
    for source, cause in (
        (Scan(scan.image, "a"), "DICOM series"),
        (bare, "no FrameOfReferenceUID"),
    ):
        with pytest.raises(ScopelineError, match=cause):
            write(tmp_path / "out", source, masks_on(source), "model")
    assert not (tmp_path / "out").exists()


def test_a_contour_over_64_kb(tmp_path):
    big = read_scan(write_series(tmp_path / "ct", noise(OBLIQUE, (2, 70, 70))))
    sieve = np.zeros((2, 70, 70), np.uint8)
    sieve[0], sieve[0, 1::2, 1::2] = 1, 0
    write_rtstruct(tmp_path / "rs", big, {"lung": like(sieve, big.image)}, "model")
    contour = pydicom.dcmread(tmp_path / "rs").ROIContourSequence[0].ContourSequence[0]
    assert contour.get_item("ContourData").length > 2**16
    assert np.array_equal(voxels_of(read_rtstruct(tmp_path / "rs", big)["lung"]), sieve)


@pytest.mark.parametrize("orientation", ["LPS", "RAI", "SLP", "AIR"])
@pytest.mark.parametrize("finer", [1, 2, 3])
def test_a_nifti_scan_in_the_same_coordinates(scan, written, orientation, finer):
    truth = sitk.Expand(masks_on(scan)["gtv"], (1, 1, finer), sitk.sitkNearestNeighbor)
    truth = sitk.DICOMOrient(sitk.ConstantPad(truth, (1, 1, 2), (1, 1, 2)), orientation)
    found = read_rtstruct(written, Scan(truth, "ct"), lambda name: name == "gtv")
    assert list(found) == ["gtv"]
    assert_same_in_patient(found["gtv"], truth)


def test_points_lines_and_repeated_contours_change_nothing(tmp_path, scan, written):
    data = pydicom.dcmread(written)
    tumour, other = (roi.ContourSequence for roi in data.ROIContourSequence)
    tumour.extend([tumour[0], item(ContourGeometricType="POINT", ContourData=[0, 0, 0])])
    for contour in other:
        contour.ContourGeometricType = "OPEN_PLANAR"
    data.save_as(tmp_path / "rs")
    assert roi_names(tmp_path / "rs") == ["gtv"]
    assert_same_in_patient(read_rtstruct(tmp_path / "rs", scan)["gtv"], masks_on(scan)["gtv"])


def test_a_set_drawn_on_something_else_is_refused(tmp_path, scan, written):
    def series(name, image=scan.image, **header):
        return read_scan(write_series(tmp_path / name, image, **header))

    elsewhere = sitk.Image(scan.image)
    elsewhere.SetOrigin((0, 0, 0))
    for other, cause in (
        (series("a", PatientID="DOE"), "another patient"),
        (series("b", FrameOfReferenceUID="2.25.3"), "another frame of reference"),
        (series("c", scan.image[:, :, 1:], SeriesInstanceUID=scan.series.series_uid), "missing"),
        (Scan(elsewhere, "d"), "lies outside"),
        (Scan(noise(), "e"), "at an angle"),
    ):
        with pytest.raises(ScopelineError, match=cause):
            read_rtstruct(written, other)
    with pytest.raises(ScopelineError, match="not an RTSTRUCT"):
        roi_names(next((tmp_path / "a").iterdir()))


def test_a_set_cut_short_never_gives_a_smaller_mask(tmp_path, scan, written):
    whole = written.read_bytes()
    for kept in range(150, len(whole), len(whole) // 15):
        (tmp_path / "rs").write_bytes(whole[:kept])
        with pytest.raises(ScopelineError, match=r"cut short|not an RTSTRUCT"):
            read_rtstruct(tmp_path / "rs", scan)


@given(st.data())
def test_a_damaged_set_reads_or_is_refused(scan, written, data):
    content = bytearray(written.read_bytes())
    content[data.draw(st.integers(132, len(content) - 1))] = data.draw(st.integers(0, 255))
    (damaged := written.with_name("damaged")).write_bytes(content)
    with suppress(ScopelineError):
        assert all(voxels_of(mask).max() <= 1 for mask in read_rtstruct(damaged, scan).values())


def test_a_real_set_has_its_volumes_and_survives_a_round_trip(real_data, tmp_path):
    scan = read_scan(unpacked(real_data, "chest-dicom", tmp_path))
    masks = read_rtstruct(next(tmp_path.glob("**/mask_rtstruct/*.dcm")), scan)
    ml = {n: voxels_of(m).sum() * np.prod(m.GetSpacing()) / 1000 for n, m in masks.items()}
    assert (round(ml["GTV-1"]), round(ml["Spinal-Cord"]), len(ml)) == (156, 45, 4)
    write_rtstruct(tmp_path / "again.dcm", scan, masks, "model")
    again = read_rtstruct(tmp_path / "again.dcm", scan)
    assert all(np.array_equal(voxels_of(again[n]), voxels_of(m)) for n, m in masks.items())
