"""Writes a volume as a scanner would."""

import tarfile
from copy import deepcopy

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

CLASSES = {
    "CT": uid.CTImageStorage,
    "MR": uid.MRImageStorage,
    "PT": uid.PositronEmissionTomographyImageStorage,
}
KILOGRAMS, DOSE, HALF_LIFE, UPTAKE = 70, 350e6, 6586.2, 3600
BQML_PER_SUV = DOSE * 2 ** (-UPTAKE / HALF_LIFE) / (1000 * KILOGRAMS)


def write_series(folder, image, modality="CT", **header):
    """One file a slice. `image` is in HU, or in SUV for "PT". A `header` value of None is left out.

    Series get the same patient, study and frame of reference unless `header` says otherwise.
    """
    return save_series(folder, datasets_of(image, modality, **header))


def save_series(folder, datasets):
    folder.mkdir(parents=True, exist_ok=True)
    for data in datasets:
        name = f"{data.Modality}{data.get('SeriesInstanceUID', '')[-6:]}-{data.InstanceNumber}.dcm"
        data.save_as(folder / name, enforce_file_format=True)
    return folder


def item(**fields):
    data = Dataset()
    data.update({key: value for key, value in fields.items() if value is not None})
    return data


def drug(**changes):
    usual = {
        "RadiopharmaceuticalStartTime": "100000",
        "RadionuclideTotalDose": DOSE,
        "RadionuclideHalfLife": HALF_LIFE,
    }
    return [item(**usual | changes)]


def decimals(numbers):
    return [f"{number:.9g}" for number in numbers]


def datasets_of(image, modality="CT", **header):
    voxels = sitk.GetArrayFromImage(image).astype(float)
    axes = np.reshape(image.GetDirection(), (3, 3))
    shared = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": CLASSES[modality],
        "Modality": modality,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "PatientName": "Roe^Jane",
        "PatientID": "ROE-1",
        "PatientBirthDate": "19600101",
        "PatientSex": "F",
        "StudyInstanceUID": "2.25.1",
        "StudyID": "1",
        "StudyDate": "20240301",
        "StudyTime": "095000",
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "SeriesInstanceUID": uid.generate_uid(),
        "SeriesNumber": 1,
        "SeriesDate": "20240301",
        "SeriesTime": "110000",
        "FrameOfReferenceUID": "2.25.2",
        "ImageOrientationPatient": decimals(axes.T[:2].ravel()),
        "PixelSpacing": decimals(image.GetSpacing()[1::-1]),
        "SliceThickness": decimals(image.GetSpacing())[2],
        "Rows": voxels.shape[1],
        "Columns": voxels.shape[2],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
    }
    if modality == "PT":
        voxels *= BQML_PER_SUV
        shared |= {
            "Units": "BQML",
            "CorrectedImage": ["DECY", "ATTN"],
            "DecayCorrection": "START",
            "PatientWeight": KILOGRAMS,
            "RadiopharmaceuticalInformationSequence": drug(),
        }
    datasets = []
    for index, plane in enumerate(voxels):
        slope = float(f"{np.abs(plane).max() / 32000 or 1:.6g}") if modality == "PT" else 1
        intercept = -1024 if modality == "CT" else 0
        own = {
            "SOPInstanceUID": uid.generate_uid(),
            "InstanceNumber": index + 1,
            "ImagePositionPatient": decimals(image.TransformIndexToPhysicalPoint((0, 0, index))),
            "RescaleSlope": slope,
            "RescaleIntercept": intercept,
            "PixelData": ((plane - intercept) / slope).round().astype("<i2").tobytes(),
        }
        datasets.append(item(**shared | own | header))
        datasets[-1].file_meta = FileMetaDataset()
        datasets[-1].file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return datasets


def enhanced(datasets):
    """The slices of a CT as the frames of one file, in the order given."""
    data = deepcopy(datasets[0])
    data.SOPClassUID, data.NumberOfFrames = uid.EnhancedCTImageStorage, len(datasets)
    data.PixelData = b"".join(each.PixelData for each in datasets)

    def group(source, *keywords):
        return [item(**{keyword: source[keyword].value for keyword in keywords})]

    data.SharedFunctionalGroupsSequence = [
        item(
            PixelMeasuresSequence=group(data, "PixelSpacing"),
            PlaneOrientationSequence=group(data, "ImageOrientationPatient"),
        )
    ]
    data.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=group(each, "ImagePositionPatient"),
            PixelValueTransformationSequence=group(each, "RescaleSlope", "RescaleIntercept"),
        )
        for each in datasets
    ]
    del data.PixelSpacing, data.ImageOrientationPatient, data.ImagePositionPatient
    del data.RescaleSlope, data.RescaleIntercept
    return data


def unpacked(real_data, name, folder):
    with tarfile.open(next((real_data / "radiotherapy" / name).glob("*.tar.xz"))) as archive:
        archive.extractall(folder, filter="data")
    return folder
