import numpy as np
import pytest
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.rtstruct import read_rtstruct
from scopeline_models.volumes.reading import read_scan
from support.dicom_scans import (
    BQML_PER_SUV,
    HALF_LIFE,
    datasets_of,
    drug,
    save_series,
    unpacked,
    write_series,
)
from support.oriented import placed, voxels_of

SUV = np.array([1.0, 40.0]).reshape(2, 1, 1) * np.ones((2, 2, 2))
HOUR = 2 ** (3600 / HALF_LIFE)
REPROCESSED = {"SeriesTime": "150000", "AcquisitionTime": "110000"}


def injected(**fields):
    return {"RadiopharmaceuticalInformationSequence": drug(**fields)}


def at(time, dated=None, **fields):
    return injected(
        RadiopharmaceuticalStartTime=time, RadiopharmaceuticalStartDateTime=dated, **fields
    )


@pytest.mark.parametrize(
    ("header", "ratio"),
    [
        ({}, 1),
        ({"PatientWeight": 35}, 0.5),
        ({"SeriesTime": "120000.25"}, HOUR),
        ({"SeriesTime": "0030"} | at("233000"), 1),
        ({"SeriesTime": "0030"} | at(None, "20240229233000.00+0100"), 1),
        (at(None, "19990101100000"), 1),
        (at("100000", "20240301"), 1),
        (at(None, "20240227110000", RadionuclideHalfLife=72 * HALF_LIFE), 1),
        (at("110030"), HOUR ** (-1 - 1 / 120)),
        ({"AcquisitionTime": "112000"}, 1),
        (REPROCESSED, 1),
        (REPROCESSED | {"AcquisitionTime": "111000", "FrameReferenceTime": 600_000}, 1),
        ({"DecayCorrection": "ADMIN"} | at(None), 1 / HOUR),
        ({"DecayCorrection": "NONE", "AcquisitionTime": "120000"}, HOUR),
        ({"DecayCorrection": "NONE", "AcquisitionTime": "1059", "ActualFrameDuration": 120_000}, 1),
        ({"Units": "GML", "PatientWeight": None}, BQML_PER_SUV),
    ],
)
def test_suv(tmp_path, header, ratio):
    scan = read_scan(write_series(tmp_path, placed(SUV), "PT", **header))
    np.testing.assert_allclose(voxels_of(scan.image), SUV * ratio, rtol=2e-4)


@pytest.mark.parametrize(
    ("header", "tag", "value", "ratio"),
    [
        ({"Manufacturer": "Philips", "Units": "CNTS"}, 0x70531000, b"0.002 ", BQML_PER_SUV / 500),
        ({"Manufacturer": "Philips", "Units": "CNTS"}, 0x70531009, b"3 ", 3),
        ({"Manufacturer": "GE MEDICAL"} | REPROCESSED, 0x0009100D, b"20240301100000", 1 / HOUR),
    ],
)
def test_private_values_of_makers(tmp_path, header, tag, value, ratio):
    slices = datasets_of(placed(SUV), "PT", **header)
    for data in slices:
        data.add_new(tag, "UN", value)
    scan = read_scan(save_series(tmp_path, slices))
    np.testing.assert_allclose(voxels_of(scan.image), SUV * ratio, rtol=2e-4)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"PatientWeight": ""}, "weight .* is missing"),
        ({"PatientWeight": 70_000}, "weight .* is not from 1 to 400 kg"),
        ({"RadiopharmaceuticalInformationSequence": None}, "dose .* is missing"),
        (injected(RadionuclideTotalDose=350), "dose .* is not from"),
        (injected(RadionuclideHalfLife=None), "half-life .* is missing"),
        (at(None), "time of the injection is missing"),
        (at("100000", RadionuclideHalfLife=282_000), "date of the injection is missing"),
        (at("120000"), "injection is after the scan"),
        (at("000000"), "over 5 half-lives"),
        ({"SeriesTime": None}, "time of the scan"),
        ({"DecayCorrection": None}, "corrected for decay"),
        ({"CorrectedImage": ["DECY"]}, "not corrected for attenuation"),
        ({"Units": "CNTS"}, "units are CNTS"),
        ({"Units": "GML", "SUVType": "LBM"}, "not by body weight"),
    ],
)
def test_no_suv_is_guessed(tmp_path, header, cause):
    with pytest.raises(ScopelineError, match=cause):
        read_scan(write_series(tmp_path, placed(SUV), "PT", **header))


def test_suv_max_of_a_real_tumour(real_data, tmp_path):
    scan = read_scan(unpacked(real_data, "pet-dicom", tmp_path))
    tumour = read_rtstruct(next(tmp_path.glob("**/mask/*.dcm")), scan)["GTV_Mass"]
    assert voxels_of(sitk.Mask(scan.image, tumour)).max() == pytest.approx(7.91067, abs=1e-5)
