import shutil

import numpy as np
import pytest
import SimpleITK as sitk

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.patients.files import sort_files
from scopeline_models.volumes.patients.folders import find_patients
from scopeline_models.volumes.patients.reading import patient_entries
from support.dicom_scans import write_series
from support.patients import moved, write_dicom_patient, write_nifti_patient
from support.volumes import chest

CHEST = chest()
THIN = np.s_[::2, ::2, 15:18]
CT, PET, GTV = CHEST.image[THIN], CHEST.pet[THIN], CHEST.structures["gtv"][THIN]
ELSEWHERE = {"FrameOfReferenceUID": "2.25.9"}


def voxels(image):
    return sitk.GetArrayFromImage(image)


def subject_in(folder, structures=("gtv",), **options):
    (entry,) = patient_entries([folder], structures, **options)
    return entry.read()


def files_in(folder):
    (holding,) = find_patients([folder])
    return sort_files(holding)


def test_a_folder_of_nifti_patients_gives_the_structures_that_exist(tmp_path):
    lung = CHEST.structures["lung"]
    left, right = sitk.Image(lung), sitk.Image(lung)
    left[:32, :, :], right[32:, :, :] = 0, 0
    write_nifti_patient(tmp_path / "é 10", CHEST, without=["pet", "nodes"])
    first = write_nifti_patient(
        tmp_path / "é 2", CHEST, without=["lung"], Lung_L=left, Lung_R=right
    )
    (first / "ct.nii.gz").rename(first / "CT.NII.GZ")
    (tmp_path / "notes").mkdir()
    (first / "._gtv.nii.gz").write_text("Finder's")
    entries = patient_entries([tmp_path, first], ["gtv", "nodes", "lung", "liver"])
    assert [(each.name, each.patient) for each in entries] == [("é 2", "é 2"), ("é 10", "é 10")]
    one, other = (entry.read() for entry in entries)
    assert list(one.structures) == ["gtv", "nodes", "lung"]
    assert np.array_equal(voxels(one.structures["lung"]), voxels(lung))
    assert voxels(one.pet).max() == 5
    assert (other.pet, list(other.structures)) == (None, ["gtv", "lung"])


@pytest.mark.parametrize(
    ("files", "patients"),
    [
        ("a/images/ct a/Masks/gtv b/CT/ct b/drawn/gtv b/fdg/pet", {"a": 2, "b": 3}),
        ("a/baseline/ct a/segmentations/gtv b/ct", {"a": 2, "b": 1}),
        ("a/ct b/gtv b/pet", {"a": 1, "b": 2}),
        ("nifti/a/ct nifti/b/gtv", {"a": 1, "b": 1}),
        ("a/pet a/gtv b/pet b/gtv", {"a": 2, "b": 2}),
    ],
)
def test_subfolders_for_kinds_of_file_are_told_from_patients(tmp_path, files, patients):
    for file in files.split():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{file}.nii.gz").touch()
    assert {each.name: len(each.volumes) for each in find_patients([tmp_path])} == patients


def test_patients_of_one_name_are_told_apart(tmp_path):
    for site in ("a/p1", "b/P1", "b/a_p1"):
        (tmp_path / site).mkdir(parents=True)
        (tmp_path / site / "ct.nii").touch()
    assert [each.name for each in find_patients([tmp_path])] == ["a_p1_2", "a_p1", "b_P1"]


@pytest.mark.parametrize(
    ("pet", "cause"),
    [
        (CHEST.pet * 4000, "not SUV"),
        (CHEST.pet / 1000, "not SUV"),
        (CHEST.image, "not SUV"),
        (moved(CHEST.pet, (0, 0, 120)), "overlap by only 2.%.*pet_ct"),
    ],
)
def test_a_nifti_pet_that_cannot_be_right_is_refused_unless_it_is_not_wanted(tmp_path, pet, cause):
    write_nifti_patient(tmp_path, CHEST, pet=pet)
    with pytest.raises(ScopelineError, match=cause):
        subject_in(tmp_path)
    assert subject_in(tmp_path, pet=False).pet is None


def test_a_dicom_export_is_sorted_by_its_headers(tmp_path):
    write_dicom_patient(tmp_path, CT, {"GTVp": GTV, "PTV": GTV * 0 + 1})
    write_series(tmp_path / "a", CT)  # Another phase, on which nothing was drawn.
    write_series(tmp_path / "b", CT, **ELSEWHERE)
    write_series(tmp_path / "c", PET, "PT", CorrectedImage=["DECY"], **ELSEWHERE)
    write_series(tmp_path / "d", PET, "PT", **ELSEWHERE)
    files = files_in(tmp_path)
    assert [part.place.name for part in (files.ct, files.pet_ct, files.pet)] == ["plan", "b", "d"]
    assert np.array_equal(voxels(subject_in(tmp_path, pet=False).structures["gtv"]), voxels(GTV))

    (tmp_path / "RS.dcm").rename(tmp_path / ".RS.dcm")
    with pytest.raises(ScopelineError, match="2 CT series that could be the planning CT"):
        files_in(tmp_path)
    shutil.rmtree(tmp_path / "a")
    assert files_in(tmp_path).ct.place.name == "plan"
    (tmp_path / ".RS.dcm").rename(tmp_path / "RS.dcm")
    shutil.rmtree(tmp_path / "plan")
    with pytest.raises(ScopelineError, match="drawn on a scan that is not in"):
        files_in(tmp_path)


def test_a_dicom_pet_without_its_ct_must_share_the_frame_of_reference(tmp_path):
    write_series(write_dicom_patient(tmp_path / "same", CT) / "pet", PET, "PT")
    assert voxels(subject_in(tmp_path / "same").pet).max() == pytest.approx(5, rel=1e-3)
    write_series(write_dicom_patient(tmp_path / "other", CT) / "pet", PET, "PT", **ELSEWHERE)
    with pytest.raises(ScopelineError, match="not in the frame of reference of the planning CT"):
        files_in(tmp_path / "other")


def test_a_dicom_pet_that_only_claims_to_be_in_suv_is_refused(tmp_path):
    write_series(write_dicom_patient(tmp_path, CT) / "pet", PET, "PT", Units="GML")
    with pytest.raises(ScopelineError, match="not SUV; check the units"):
        subject_in(tmp_path)


def test_patient_ids_join_folders_and_never_share_one(tmp_path):
    for name, patient_id in (("a", "X"), ("b", "Y"), ("c", "X")):
        write_dicom_patient(tmp_path / name, CT, {"GTV": GTV}, PatientID=patient_id)
    a, b, c = (entry.patient for entry in patient_entries([tmp_path], ["gtv"]))
    assert a == c != b
    assert patient_entries([tmp_path / "c"], ["gtv"])[0].patient == a
    write_series(tmp_path / "a/pet", PET, "PT", PatientID="Y")
    with pytest.raises(ScopelineError, match="files of 2 patients"):
        subject_in(tmp_path / "a")
    shutil.copy(tmp_path / "c/RS.dcm", tmp_path / "c/RS old.dcm")
    with pytest.raises(ScopelineError, match=r"2 RTSTRUCTs.*--rtstruct"):
        subject_in(tmp_path / "c")
