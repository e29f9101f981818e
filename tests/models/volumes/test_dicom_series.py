import shutil
import tracemalloc
from contextlib import suppress

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import uid
from pydicom.fileset import FileSet

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.rtstruct import write_rtstruct
from scopeline_models.volumes.dicom.series import read_series, survey
from scopeline_models.volumes.reading import find_scans, read_scan
from support.dicom_scans import datasets_of, enhanced, save_series, write_series
from support.oriented import ORIENTATIONS, assert_same_in_patient, labels_on, noise, voxels_of

ANGLES = st.tuples(*[st.floats(-0.4, 0.4)] * 3)


def at_heights(heights, sideways=0):
    slices = datasets_of(noise(shape=(len(heights), 4, 4)))
    for data, height in zip(slices, heights, strict=True):
        data.ImagePositionPatient = [0, round(sideways * height, 4), height]
    return slices


@settings(max_examples=20)
@given(ANGLES, st.sampled_from(ORIENTATIONS), st.permutations(range(1, 5)))
def test_any_pose_in_any_file_order_reads_the_same(tmp_path_factory, angles, orientation, order):
    truth = noise(angles, (4, 4, 4))
    slices = datasets_of(sitk.DICOMOrient(truth, orientation), "MR", SliceThickness=0.5)
    for data, number in zip(slices, order, strict=True):
        data.InstanceNumber = number
    scan = read_scan(save_series(tmp_path_factory.mktemp("series"), slices))
    assert_same_in_patient(scan.image, truth)


def test_what_lies_beside_a_series_changes_nothing(tmp_path):
    folder = write_series(tmp_path / "opéré", noise())
    clean = read_scan(folder)
    for number, file in enumerate(sorted(folder.iterdir())):
        file.rename(folder / f"IM{number}{('', '.IMA', '.1')[number % 3]}")
    shutil.copy(folder / "IM0", folder / "IM0 copy")
    write_rtstruct(folder / "rs", clean, {"gtv": labels_on(clean.image)}, "model")
    write_series(folder, noise(), ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    for kind in (uid.SecondaryCaptureImageStorage, uid.BasicTextSRStorage, uid.RTDoseStorage):
        write_series(folder, noise(), SOPClassUID=kind)
    for orientation in ("LPS", "LIP", "PIR"):
        planes = sitk.DICOMOrient(noise(shape=(2, 2, 2)), orientation)
        write_series(folder / orientation, planes, "MR", SeriesInstanceUID="2.25.9")
    FileSet().write(folder)
    (folder / "._IM0").write_bytes((folder / "IM0").read_bytes()[:200])
    (folder / "viewer.exe").write_bytes(b"\x08\x00\x01\x00 not DICOM")
    (folder / "empty").touch()
    (folder / "gone").symlink_to(tmp_path / "absent")

    scan = read_scan(folder)
    assert_same_in_patient(scan.image, noise())
    assert (scan.name, scan.warnings, scan.series.patient_id) == ("opéré", (), "ROE-1")
    assert find_scans([tmp_path]) == [folder]
    images, structures = survey(folder)
    assert (images.modality, structures.modality) == ("CT", "RTSTRUCT")
    assert structures.referenced_series_uid == images.series_uid
    assert structures.frame_of_reference == images.frame_of_reference == "2.25.2"
    assert "ROE" not in repr(scan) + repr(images)


def test_mixed_series_are_named_and_one_file_chooses(tmp_path):
    write_series(tmp_path, noise())
    write_series(tmp_path, noise(shape=(3, 4, 5)), "MR")
    with pytest.raises(ScopelineError, match=r"mixes 2 series \(CT of 6 slices.*MR of 3 slices"):
        read_scan(tmp_path)
    assert read_scan(next(tmp_path.glob("MR*"))).image.GetSize() == (5, 4, 3)
    assert [read_series(each).series.modality for each in survey(tmp_path)] == ["CT", "MR"]


def test_a_reformat_may_hold_its_localiser(tmp_path):
    slices = datasets_of(noise())
    slices[0].ImageOrientationPatient = [1, 0, 0, 0, 0, -1]
    scan = read_scan(save_series(tmp_path, slices))
    assert_same_in_patient(scan.image, noise()[:, :, 1:])
    assert "localiser" in scan.warnings[0]


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless])
def test_compressed_slices(tmp_path, syntax):
    slices = datasets_of(truth := noise(shape=(2, 32, 32)) // 50)
    for data in slices:
        data.compress(syntax)
    assert_same_in_patient(read_scan(save_series(tmp_path, slices)).image, truth)


@pytest.mark.parametrize("codec", ["JPEG", "JPEG2000"])
def test_slices_compressed_by_gdcm(tmp_path, capfd, codec):
    truth = noise(shape=(2, 32, 32))
    slices = datasets_of(truth, "MR", RescaleSlope=2)
    for index, data in enumerate(slices):
        sitk.WriteImage(truth[:, :, index], tmp_path / "a.dcm", True, compressor=codec)
        packed = pydicom.dcmread(tmp_path / "a.dcm")
        assert packed.file_meta.TransferSyntaxUID.is_compressed
        data["PixelData"], data.file_meta = packed["PixelData"], packed.file_meta
    assert_same_in_patient(read_scan(save_series(tmp_path / "series", slices)).image, truth * 2)
    assert capfd.readouterr() == ("", "")


def test_slices_without_a_preamble(tmp_path):
    for data in datasets_of(noise()):
        del data.file_meta
        data.save_as(tmp_path / str(data.InstanceNumber), implicit_vr=True, little_endian=True)
    assert_same_in_patient(read_scan(tmp_path).image, noise())


def test_an_enhanced_file_with_shuffled_frames_and_their_own_rescaling(tmp_path):
    truth = noise((0.1, 0.2, 0.3))
    slices = datasets_of(truth)
    slices[2].RescaleIntercept += 100
    file = enhanced([slices[n] for n in (3, 0, 5, 2, 1, 4)])
    save_series(tmp_path, [file])
    truth[:, :, 2] += 100
    assert_same_in_patient(read_scan(*find_scans([tmp_path])).image, truth)


def test_rounded_positions_give_the_mean_step(tmp_path):
    scan = read_scan(save_series(tmp_path, at_heights([0, 3.27, 6.46, 9.75, 13.04])))
    assert scan.image.GetSpacing()[2] == pytest.approx(3.26)


@pytest.mark.parametrize(
    ("heights", "sideways", "cause"),
    [
        ([0, 3, 6, 12, 15], 0, r"missing 1 slice, first between \S+-3.dcm and \S+-4.dcm"),
        ([0, 9, 12, 18], 0, "missing 3 slices"),
        ([0, 2.5, 5, 10, 15, 20], 0, "uneven slice steps, from 2.5 to 5 mm"),
        ([0, 3, 6, 9, 12, 15.2, 18.4, 21.6, 24.8], 0, "uneven slice steps"),
        ([0, 3, 3, 6], 0, "several echoes or phases at one position"),
        ([0, 3, 6, 9], 0.2, "gantry tilt"),
    ],
)
def test_slices_off_an_even_grid_are_refused(tmp_path, heights, sideways, cause):
    with pytest.raises(ScopelineError, match=cause):
        read_scan(save_series(tmp_path, at_heights(heights, sideways)))


def test_echoes_are_named(tmp_path):
    for echo in (2, 4):
        for data in datasets_of(noise(), "MR", SeriesInstanceUID="2.25.7", EchoTime=echo):
            data.save_as(tmp_path / data.SOPInstanceUID, enforce_file_format=True)
    with pytest.raises(ScopelineError, match="several echoes at"):
        read_scan(tmp_path)


@pytest.mark.parametrize("kind", [None, uid.SecondaryCaptureImageStorage, "2.25.8"])
def test_a_scripts_series_with_few_tags_reads(tmp_path, kind):
    absent = dict.fromkeys(["SamplesPerPixel", "PhotometricInterpretation", "BitsStored"])
    for data in datasets_of(noise(), "MR", SOPClassUID=kind, **absent):
        data.FrameOfReferenceUID = uid.generate_uid()
        data.save_as(tmp_path / f"{data.InstanceNumber}.dcm")
    assert_same_in_patient(read_scan(*find_scans([tmp_path])).image, noise())


@pytest.mark.parametrize(("series", "tilt"), [("2.25.7", 0), (None, 0.2)])
def test_folders_part_series_that_their_uid_does_not(tmp_path, series, tilt):
    images = {tmp_path / "a": noise((0, 0, 0)), tmp_path / "b": noise((tilt, 0, 0))}
    for folder, image in images.items():
        write_series(folder, image, "MR", SeriesInstanceUID=series)
    assert find_scans([tmp_path]) == [*images]


def test_finding_scans_keeps_no_headers(tmp_path):
    write_series(tmp_path, noise(shape=(20, 4, 4)), ICCProfile=bytes(100_000))
    tracemalloc.start()
    find_scans([tmp_path])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"PixelSpacing": None}, "no pixel spacing"),
        ({"PixelSpacing": [0, 0]}, "no pixel spacing"),
        ({"ImagePositionPatient": ""}, "no position"),
        ({"ImageOrientationPatient": None}, "left and right are unknown"),
        ({"ImageOrientationPatient": [1, 0, 0, 1, 0, 0]}, "left and right are unknown"),
        ({"SamplesPerPixel": 3}, "in colour"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "MOSAIC"]}, "mosaic"),
        ({"PixelData": b"\0\0"}, "cut short"),
        ({"RescaleSlope": "1e300"}, "damaged"),
        ({"Rows": 65000, "Columns": 65000}, "over the limit"),
        ({"SOPClassUID": uid.UltrasoundImageStorage}, "no CT, MR or PET series"),
    ],
)
def test_a_faulty_series_is_named(tmp_path, header, cause):
    with pytest.raises(ScopelineError, match=cause):
        read_scan(write_series(tmp_path, noise(shape=(2, 4, 4)), **header))


def test_an_end_slice_cut_short_anywhere_is_never_lost_silently(tmp_path):
    last = max(write_series(tmp_path, noise(shape=(3, 4, 4))).iterdir())
    whole = last.read_bytes()
    for kept in range(0, len(whole), 29):
        last.write_bytes(whole[:kept])
        with suppress(ScopelineError):
            assert last.name in "".join(read_scan(tmp_path).warnings), kept


@pytest.fixture(scope="module")
def fuzzed(tmp_path_factory):
    last = max(write_series(tmp_path_factory.mktemp("pet"), noise(shape=(2, 4, 4)), "PT").iterdir())
    return last, last.read_bytes()


@given(st.dictionaries(st.integers(128, 1100), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_slice_reads_or_is_refused(fuzzed, changes):
    path, whole = fuzzed
    path.write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(whole)))
    with suppress(ScopelineError):
        assert np.isfinite(voxels_of(read_scan(path.parent).image)).all()
