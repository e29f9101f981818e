import gzip
import struct
from contextlib import suppress

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.reading import find_scans, read_scan
from support.dicom_scans import write_series
from support.oriented import ORIENTATIONS, assert_same_in_patient, noise, placed, voxels_of

OBLIQUE = (0.2, -0.3, 0.4)
LPS = "space: left-posterior-superior\nspace directions: (1,0,0) (0,1,0)"
DIM, PIXDIM, SLOPE, UNITS, QFORM, SFORM, SROW = 40, 80, 112, 123, 252, 254, 280


def saved(folder, image, name="scan.nii"):
    sitk.WriteImage(image, folder / name)
    return folder / name


def patched(path, *fields):
    content = bytearray(path.read_bytes())
    for offset, layout, *values in fields:
        struct.pack_into(f"<{layout}", content, offset, *values)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
def test_every_axis_order_of_an_oblique_scan_reads_the_same(tmp_path, suffix):
    truth = noise(OBLIQUE)
    for orientation in ORIENTATIONS[:: 1 if suffix == ".nii.gz" else 7]:
        path = saved(tmp_path, sitk.DICOMOrient(truth, orientation), f"scan{suffix}")
        assert_same_in_patient(read_scan(path).image, truth)


@pytest.mark.parametrize(
    ("made_as", "suffix"),
    [
        (".nii.gz", ".Nii.GZ"),
        (".nii.gz", ".NII"),
        (".nii", ".nii.gz"),
        (".nrrd", ".NRRD"),
        (".mha", ".MHA"),
    ],
)
def test_the_name_of_a_file_does_not_matter(tmp_path, made_as, suffix):
    path = saved(tmp_path, noise(), f"a{made_as}").rename(tmp_path / f"rein opéré 1.5T{suffix}")
    scan = read_scan(path)
    assert (scan.name, scan.series) == ("rein opéré 1.5T", None)
    assert_same_in_patient(scan.image, noise())


@pytest.mark.parametrize(
    "fields",
    [
        [(QFORM, "h", 0)],
        [(SFORM, "h", 0), (SROW, "12f", *[0] * 12)],
        [(QFORM, "h", 0), (SFORM, "h", 2)],
        [(QFORM, "h", 0), (PIXDIM, "3f", 1, 1, 1)],
        [(QFORM, "h", 0), (PIXDIM, "3f", 0, 0, 0)],
        [(DIM, "h", 4)],
        [(DIM, "h", 5)],
        [(UNITS, "B", 0)],
    ],
)
def test_headers_as_other_programs_write_them(tmp_path, capfd, fields):
    path = patched(saved(tmp_path, noise(OBLIQUE)), *fields)
    assert_same_in_patient(read_scan(path).image, noise(OBLIQUE))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("code", "mm"), [(1, 1000), (3, 0.001)])
@pytest.mark.parametrize("dropped", [QFORM, SFORM])
def test_metres_and_microns_become_millimetres(tmp_path, code, mm, dropped):
    image = noise(OBLIQUE)
    image.SetSpacing(np.divide(image.GetSpacing(), mm))
    image.SetOrigin(np.divide(image.GetOrigin(), mm))
    path = patched(saved(tmp_path, image), (UNITS, "B", code), (dropped, "h", 0))
    assert_same_in_patient(read_scan(path).image, noise(OBLIQUE))


def test_a_big_endian_file(tmp_path):
    voxels = voxels_of(noise()).astype(np.float32)
    voxels[0, 0, 0] = np.nan
    path = saved(tmp_path, placed(voxels))
    layout = "i10s18sihcc8h3f4h8f3fhcc4f2i80s24s2h18f16s4s4s"
    header = struct.pack(f">{layout}", *struct.unpack_from(f"<{layout}", path.read_bytes()))
    path.write_bytes(header + voxels.astype(">f4").tobytes())
    truth = placed(np.nan_to_num(voxels, nan=np.nanmin(voxels)))
    assert_same_in_patient(read_scan(path).image, truth)


def test_values_are_rescaled(tmp_path):
    path = patched(saved(tmp_path, noise()), (SLOPE, "2f", 0.5, -10))
    assert np.array_equal(voxels_of(read_scan(path).image), voxels_of(noise()) / 2 - 10)


@pytest.mark.parametrize("name", ["scan.nii", "scan.nrrd"])
def test_voxels_with_no_value_become_background(tmp_path, name):
    voxels = voxels_of(noise()).astype(np.float32)
    voxels[0, 0, :3] = np.nan, np.inf, -1000
    scan = read_scan(saved(tmp_path, placed(voxels), name))
    assert voxels_of(scan.image)[0, 0, :3].tolist() == [-1000] * 3
    assert "(2)" in scan.warnings[0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ([(SFORM, "h", 0), (PIXDIM, "3f", 1, 1, 0)], "no voxel spacing"),
        ([(SFORM, "h", 0), (PIXDIM, "f", np.nan)], "no voxel spacing"),
        ([(QFORM, "h", 0), (SROW, "12f", *[0] * 12)], "no voxel spacing"),
        ([(QFORM, "2h", 0, 0)], "left and right are unknown"),
        ([(SROW, "f", 0.8)], "mirror"),
        ([(QFORM, "h", 0), (SROW + 24, "f", 1)], "gantry tilt"),
        ([(DIM, "5h", 4, 9, 7, 3, 2)], "4D, with 2 volumes"),
        ([(DIM, "h", 2)], "single picture"),
        ([(DIM, "4h", 3, 9, 7, 1)], "single slice"),
        ([(DIM, "4h", 3, 9, 7, 7)], "cut short"),
        ([(DIM, "4h", 3, 9000, 9000, 9000)], "over the limit"),
        ([(344, "3s", b"abc")], "not a NIfTI file"),
    ],
)
def test_a_faulty_header_is_named(tmp_path, capfd, fields, cause):
    with pytest.raises(ScopelineError, match=cause):
        read_scan(patched(saved(tmp_path, noise()), *fields))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.nrrd", "", "no voxel spacing"),
        ("a.nrrd", "spacings: 1 1 2\n", "no orientation"),
        ("a.nrrd", f"{LPS} (0,1,2)\n", "gantry tilt"),
        ("a.nrrd", f'{LPS} (0,0,2)\nspace units: "cm" "cm" "cm"\n', "not in millimetres"),
        ("a.mha", "", "no voxel spacing"),
        ("a.mha", "ElementSpacing = 1 1 2\n", "no orientation"),
    ],
)
def test_no_geometry_is_made_up_for_a_text_header(tmp_path, name, content, cause):
    forms = {
        "a.nrrd": "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\n{}encoding: raw\n\n",
        "a.mha": "NDims = 3\nDimSize = 2 2 2\n{}ElementType = MET_UCHAR\nElementDataFile = LOCAL\n",
    }
    (tmp_path / name).write_bytes(forms[name].format(content).encode() + bytes(8))
    with pytest.raises(ScopelineError, match=cause):
        read_scan(tmp_path / name)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd", "a.mha"])
@pytest.mark.parametrize("kept", [0, 100, -20])
def test_a_file_cut_short_is_refused(tmp_path, name, kept):
    path = saved(tmp_path, noise(), name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ScopelineError, match="cut short"):
        read_scan(path)


def test_a_wrong_checksum_is_noticed(tmp_path):
    packed = bytearray(gzip.compress(saved(tmp_path, noise()).read_bytes(), compresslevel=0))
    packed[-30] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(packed)
    with pytest.raises(ScopelineError, match="damaged"):
        read_scan(tmp_path / "a.nii.gz")


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd"])
def test_colour_is_refused(tmp_path, name):
    with pytest.raises(ScopelineError, match="colour"):
        read_scan(saved(tmp_path, placed(np.zeros((4, 5, 6, 3), np.uint8)), name))


@given(st.lists(st.tuples(st.integers(0, 347), st.just("B"), st.integers(0, 255)), max_size=12))
def test_a_damaged_header_reads_or_is_refused(tmp_path_factory, fields):
    path = patched(saved(tmp_path_factory.getbasetemp(), noise(), "fuzzed.nii"), *fields)
    with suppress(ScopelineError):
        image = read_scan(path).image
        assert image.GetDimension() == 3
        assert np.isfinite([*image.GetSpacing(), *image.GetOrigin(), *image.GetDirection()]).all()


def test_scans_are_found_once_and_in_order(tmp_path):
    files = [saved(tmp_path, noise(), name) for name in ("p10.nii.gz", "p2.nrrd", "._p2.nii")]
    series = write_series(tmp_path / "p3" / "DICOM", noise())
    (tmp_path / "notes.txt").write_text("none")
    assert find_scans([tmp_path, files[0]]) == [files[1], series, files[0]]
    with pytest.raises(ScopelineError, match="is not a scan"):
        read_scan(*find_scans([tmp_path / "notes.txt"]))
    with pytest.raises(ScopelineError, match="does not exist"):
        find_scans([tmp_path / "absent"])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("a.mha", lambda whole: whole[:60]),
        ("a.mha", lambda whole: whole[:-40]),
        ("a.mha", lambda whole: whole[:-80] + b"x" * 80),
        ("a.nrrd", lambda whole: whole[:-30] + bytes([whole[-30] ^ 1]) + whole[-29:]),
        ("a.nii", lambda whole: whole[:70] + b"x" + whole[71:]),
    ],
)
def test_damage_is_refused_with_no_word_from_itk(tmp_path, capfd, name, damage):
    sitk.WriteImage(noise(), path := tmp_path / name, True)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ScopelineError, match="damaged"):
        read_scan(path)
    assert capfd.readouterr() == ("", "")
