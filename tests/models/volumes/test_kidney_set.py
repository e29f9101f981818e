from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.kidneys.entries import kidney_entries
from scopeline_models.volumes.kidneys.pairing import distinct_names
from support.dicom_scans import write_series
from support.kidneys import saved
from support.volumes import blank

IMAGE = blank((6, 6, 3), (2.0, 2.0, 5.0)) + 2


def a_set(folder, **scans_and_masks):
    for kind, names in scans_and_masks.items():
        for name in names:
            saved(IMAGE, folder / kind / (name if "." in name else f"{name}.nii.gz"))
    return folder


def patients(*folders):
    return {entry.name: entry.patient for entry in kidney_entries(folders)}


def test_scans_are_tied_to_patients_by_folder_bids_name_and_table(tmp_path):
    names = ["p1/T2", "p1/again", "p2/T2", "site/sub-07_ses-1", "sub-07_ses-2", "x", "y", "z"]
    masks = ["p1/T2", "Again_mask.seg.nrrd", "p2_T2.nii", *names[3:]]
    a_set(tmp_path, images=[*names, "unlabelled"], masks=masks)
    (tmp_path / "cases.csv").write_text("Case;Patient ID\nx;P1\ny;P1\n")
    (tmp_path / "masks/.DS_Store").touch()
    assert patients(tmp_path) == {
        **dict.fromkeys(["p1_T2", "again", "x", "y"], "p1"),
        **dict.fromkeys(["sub-07_ses-1", "sub-07_ses-2"], "sub-07"),
        "p2_T2": "p2",
        "z": "z",
    }
    kidney = kidney_entries([tmp_path])[0].read().structures["kidney"]
    assert (sitk.GetArrayViewFromImage(kidney) == 1).all()


def test_a_dicom_id_ties_scans_without_being_passed_on(tmp_path):
    ids = {"a": "MRN123", "b": "MRN123", "c": "Anonymous", "d": "Anonymous"}
    for name, patient in ids.items():
        write_series(tmp_path / "images" / name, IMAGE, "MR", PatientID=patient)
    found = patients(a_set(tmp_path, masks=ids))
    assert found["a"] == found["b"]
    assert len({*found.values()}) == 3
    assert "mrn123" not in str(found).lower()


@pytest.mark.parametrize(
    ("images", "masks", "cause"),
    [
        (["a"], ["a", "typo"], "No scan is named like"),
        (["a"], ["a", "a.nrrd"], "masks of one scan"),
        (["p1/T2", "p2/T2"], ["T2"], "could be of"),
        (["a"], [], "neither a round nor a set"),
    ],
)
def test_a_mask_is_never_guessed_at_or_dropped(tmp_path, images, masks, cause):
    with pytest.raises(ScopelineError, match=cause):
        kidney_entries([a_set(tmp_path, images=images, masks=masks)])


@given(st.sets(st.tuples(*[st.sampled_from(["a", "b", "T2"])] * 3), min_size=1))
def test_names_differ_and_end_in_the_scans_own(places):
    names = distinct_names(Path("/study", *place).with_suffix(".nii") for place in places)
    assert len({*names.values()}) == len(places)
    assert all(name.endswith(path.stem) for path, name in names.items())


def test_training_takes_a_cropped_or_reordered_mask_but_none_from_another_grid(tmp_path):
    (entry,) = kidney_entries([a_set(tmp_path, images=["a"], masks=["a"])])
    saved(sitk.DICOMOrient(IMAGE[1:4, 2:, :], "RIA"), mask := tmp_path / "masks/a.nii.gz")
    assert sitk.GetArrayFromImage(entry.read().structures["kidney"]).sum() == 36
    shifted = IMAGE[1:4, 1:4, :]
    shifted.SetOrigin(np.add(shifted.GetOrigin(), (0.8, 0, 0)).tolist())
    for other in (shifted, IMAGE[::2, :, :], sitk.Expand(IMAGE, (2, 2, 1))):
        saved(other, mask)
        with pytest.raises(ScopelineError, match="not on the grid of the scan a"):
            entry.read()
