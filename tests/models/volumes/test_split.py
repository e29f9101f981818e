import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.datasets.choices import Part
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.scoring.split import Member, deal_patients


def members(*scans_of_each):
    return [
        Member(patient=f"p{patient}", scan=f"{patient}-{scan}")
        for patient, scans in enumerate(scans_of_each)
        for scan in range(scans)
    ]


@given(st.lists(st.integers(1, 3), min_size=5, max_size=20), st.integers(2, 5), st.integers(0, 9))
def test_each_patient_is_tested_once_and_never_by_a_fold_that_learnt_from_them(scans, folds, seed):
    everyone = members(*scans)
    splits = deal_patients(everyone, folds, seed)
    tested = [one for split in splits for one in split.parts[Part.TEST]]
    assert sorted(one.scan for one in tested) == sorted(one.scan for one in everyone)
    for split in splits:
        patients = [{one.patient for one in split.parts[part]} for part in Part]
        assert all(patients)
        assert sum(map(len, patients)) == len(scans)


def test_a_scan_under_two_names_makes_one_patient():
    twins = [Member(patient=name, scan="same") for name in ("a", "b")]
    for split in deal_patients([twins[0], *members(1, 1, 1, 1), twins[1]], 4, 0):
        assert any({*twins} <= {*part} for part in split.parts.values())


def test_the_curves_watch_a_patient_whom_the_starting_model_never_met():
    *earlier, new = members(1, 1, 1, 1, 1)
    (split,) = deal_patients([*earlier, new], None, 0, earlier)
    assert (split.parts[Part.VAL], split.parts[Part.TEST]) == ([new], [])


@pytest.mark.parametrize(("scans", "folds", "needed"), [((3,), None, 2), ((1, 1, 1, 2), 5, 5)])
def test_too_few_patients_are_refused(scans, folds, needed):
    with pytest.raises(ScopelineError, match=f"scans of {needed} patients"):
        deal_patients(members(*scans), folds, 0)
