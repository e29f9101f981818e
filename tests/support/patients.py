"""Patients' folders of generated scans, as NIfTI and as a DICOM export."""

import SimpleITK as sitk

from scopeline_models.volumes.dicom.rtstruct import write_rtstruct
from scopeline_models.volumes.reading import read_scan
from support.dicom_scans import write_series

CLINIC_NAMES = {"gtv": "GTV-1", "nodes": "GTVn", "lung": "Lungs", "spinal_canal": "SpinalCord"}


def write_nifti_patient(folder, subject, *, without=(), **others):
    folder.mkdir(parents=True, exist_ok=True)
    volumes = {"ct": subject.image, "pet": subject.pet, **subject.structures, **others}
    for name in volumes.keys() - without:
        sitk.WriteImage(volumes[name], folder / f"{name}.nii.gz")
    return folder


def write_dicom_patient(folder, ct, outlines=None, **header):
    """The CT in `plan`, and an RTSTRUCT beside it if there are `outlines`."""
    series = write_series(folder / "plan", ct, **header)
    if outlines:
        write_rtstruct(folder / "RS.dcm", read_scan(series), outlines, "a test")
    return folder


def moved(image, by):
    copy = sitk.Image(image)
    copy.SetOrigin([place + step for place, step in zip(image.GetOrigin(), by, strict=True)])
    return copy
