import csv
import json

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from typer.testing import CliRunner

from scopeline.cli.main import app
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.rtstruct import read_rtstruct
from scopeline_models.volumes.grids import volume_ml
from scopeline_models.volumes.reading import read_scan
from scopeline_models.volumes.scoring.metrics import Agreement
from support.command import printed_by
from support.dicom_scans import unpacked, write_series
from support.patients import CLINIC_NAMES, moved, write_dicom_patient, write_nifti_patient
from support.scan_bundles import write_scan_bundle
from support.volumes import chest
from support.warps import hurry_registration

CHEST = chest()
TRUE = CHEST.structures


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Gives the options for the named tasks' bundles."""
    folder = tmp_path_factory.mktemp("scan bundles")
    for task in ("gtv", "ctv", "organs", "kidney"):
        write_scan_bundle(folder / task, task)
    return lambda *tasks: [f"--model={folder / task}" for task in tasks]


def run(*arguments):
    return CliRunner().invoke(app, ["targets", *map(str, arguments)], catch_exceptions=False)


def marked(image):
    return sitk.GetArrayFromImage(image) > 0


def test_a_dicom_export_goes_through_the_whole_chain(tmp_path, models, monkeypatch):
    hurry_registration(monkeypatch)
    outlines = {written: TRUE[name] for name, written in CLINIC_NAMES.items()}
    patient, out = write_dicom_patient(tmp_path / "cas é", CHEST.image, outlines), tmp_path / "out"
    for image, modality in ((CHEST.image, "CT"), (CHEST.pet, "PT")):
        elsewhere = moved(image, (40, -200, 700))
        write_series(patient / "pet-ct", elsewhere, modality, FrameOfReferenceUID="2.25.9")
    said = printed_by("targets", patient, "--out", out, *models("ctv", "organs", "gtv"))

    for source in ("model gtv, from CT and PET", "RTSTRUCT GTVn", "RTSTRUCT Lungs", "model organs"):
        assert f"({source})" in said
    found = {path.name[:-7]: sitk.ReadImage(path) for path in (out / "cas é").glob("*.nii.gz")}
    assert set(found) == {*TRUE, "pet"}
    assert all(image.IsSameImageGeometryAs(CHEST.image) for image in found.values())
    assert Agreement.of(found["gtv"], TRUE["gtv"]).dice > 0.85
    assert Agreement.of(found["pet"] > 2.9, TRUE["gtv"]).dice > 0.85
    assert marked(found["ctv"])[marked(found["gtv"]) | marked(TRUE["nodes"])].all()

    drawn = read_rtstruct(out / "cas é/rtstruct.dcm", read_scan(patient / "plan"))
    assert set(drawn) == {"gtv", "heart", "ctv"}
    assert np.array_equal(marked(drawn["ctv"]), marked(found["ctv"]))
    assert len(pydicom.dcmread(out / "cas é/seg.dcm").SegmentSequence) == 3
    (figures,) = json.loads((out / "targets.json").read_text())["patients"]
    assert figures["gtv_suv_max"] == pytest.approx(5, rel=1e-3)
    assert figures["registration"]["shift_mm"] == pytest.approx(729, abs=1)
    assert (out / "report.html").read_text().count("<img") == 8
    for name in ("report.html", "targets.json", "targets.csv"):
        assert "roe-1" not in (out / name).read_text().lower()


def test_bad_patients_are_named_and_the_rest_go_on(tmp_path, models):
    data, out = tmp_path / "data", tmp_path / "out"
    write_nifti_patient(data / "=no <pet>", CHEST, without=["pet"])
    write_nifti_patient(data / "cold", CHEST, pet=CHEST.pet / 4)
    write_nifti_patient(data / "heartless", CHEST, without=["heart"])
    (write_nifti_patient(data / "cut", CHEST) / "ct.nii.gz").write_bytes(b"\x1f\x8b")
    (out / "cold").mkdir(parents=True)
    for name in ("ctv.nii.gz", "mine.txt"):
        (out / "cold" / name).write_text("from before")
    with pytest.raises(ScopelineError, match="--force"):
        run(data, "--out", out, *models("gtv", "ctv"))

    done = run(data, "--out", out, *models("gtv", "ctv"), "--force")
    assert done.exit_code == 1
    before_work, later = (line for line in done.stderr.splitlines() if "scopeline:" in line)
    assert all(way in before_work for way in ("heartless:", "--mask heart=", "organs --model"))
    assert later.startswith("scopeline: cut: ")
    assert "GTV comes from the CT alone" in done.stdout
    assert "found no tumour, so there is no CTV" in done.stdout
    assert not (out / "cold/ctv.nii.gz").exists()
    assert (out / "cold/mine.txt").exists()
    with (out / "targets.csv").open(encoding="utf-8-sig") as file:
        rows = {row["patient"]: row for row in csv.DictReader(file)}
    assert float(rows["'=no <pet>"]["gtv_ml"]) == pytest.approx(volume_ml(TRUE["gtv"]), rel=0.25)
    assert (float(rows["cold"]["gtv_ml"]), rows["cold"]["ctv_ml"]) == (0, "")
    assert rows["cut"]["failure"]
    assert "=no &lt;pet&gt;" in (out / "report.html").read_text()


def test_nothing_of_an_earlier_run_passes_for_this_one(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    for name in "ab":
        write_nifti_patient(data / name, CHEST, without=[*TRUE][1:], liver=TRUE["heart"])
    run(data, "--out", out, "--structure", "liver=liver")
    earlier = {path.name for path in (out / "b").iterdir()}
    assert "liver.nii.gz" in earlier
    (data / "b/ct.nii.gz").write_text("broken")
    assert run(data, "--out", out, "--force").exit_code == 1
    assert {path.name for path in (out / "a").iterdir()} == earlier - {"liver.nii.gz"}
    assert [path.name for path in (out / "b").iterdir()] == ["earlier run"]
    assert {path.name for path in (out / "b/earlier run").iterdir()} == earlier


def test_a_failure_is_stored_without_the_names_of_files_and_folders(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    write_nifti_patient(data / "a", CHEST, ctv=TRUE["nodes"])
    thin = CHEST.image[::4, ::4, 12:18]
    export = write_dicom_patient(data / "b/Roe Jane", thin, {"GTV": thin > -500})
    for name in ("RS.ROE-1.dcm", "RS.ROE-1.old.dcm"):
        (export / name).write_bytes((export / "RS.dcm").read_bytes())
    write_series(data / "c/Roe Jane", thin, "PT", PatientWeight=None)
    write_series(data / "c/ct", thin)
    done = run(data, "--out", out)
    assert "RS.ROE-1.old.dcm" in done.stderr
    assert "The given CTV holds only 0% of the GTV." in done.stdout
    for name in ("report.html", "targets.json", "targets.csv"):
        stored = (out / name).read_text()
        assert all(cause in stored for cause in ("3 RTSTRUCTs", "PatientWeight"))
        assert not [word for word in ("ROE-1", "Roe Jane", tmp_path.name) if word in stored]


def test_an_unusable_pet_can_be_passed_over(tmp_path, models):
    patient = write_nifti_patient(tmp_path / "p1", CHEST)
    sitk.WriteImage(CHEST.pet * 4000, patient / "pet.nii.gz")
    words = patient, "--json", tmp_path / "p1.json", *models("gtv")
    assert "Nothing was written" in run(*words).stdout
    assert "from CT alone" in run(*words, "--no-pet").stdout


def test_named_parts_are_measured_without_a_model(tmp_path):
    parts = write_nifti_patient(tmp_path / "parts", CHEST, fdg=CHEST.pet * 2)
    export = write_dicom_patient(tmp_path / "export", CHEST.image, {"Cœur": TRUE["heart"]})
    said = printed_by(
        *("targets", parts / "ct.nii.gz", "--pet", parts / "fdg.nii.gz"),
        *("--mask", f"GTV={parts / 'gtv.nii.gz'}", "--rtstruct", export / "RS.dcm"),
        *("--structure", "heart=cœur", "--json", tmp_path / "new/found.json"),
    )
    assert f"GTV: {volume_ml(TRUE['gtv']):.1f} ml (mask gtv.nii.gz)" in said
    assert f"heart: {volume_ml(TRUE['heart']):.1f} ml (RTSTRUCT Cœur)" in said
    assert "SUVmax in the GTV: 10.00000" in said
    stored = json.loads((tmp_path / "new/found.json").read_text())
    assert stored["format_version"] == 1
    assert list(stored["patients"][0]["structures"]) == ["gtv", "heart"]


def test_what_cannot_work_is_refused_before_anything_is_written(tmp_path, models):
    patient, out = write_nifti_patient(tmp_path / "data/a", CHEST), tmp_path / "out"
    other = write_nifti_patient(tmp_path / "data/b", CHEST)
    before = sorted(tmp_path.rglob("*"))
    for cause, arguments in {
        "mix results with the input": ("--out", patient.parent, "--force"),
        "would mix": ("--out", patient / "results"),
        "cannot be written to": ("--json", patient / "ct.nii.gz/found.json"),
        "is needed as it is": ("--json", patient / "ct.nii.gz", "--force"),
        "does not exist": ("--out", out, "--pet", tmp_path / "lost.nii"),
        "for one patient": (other, "--pet", patient / "pet.nii.gz"),
        "is a kidney model": ("--out", out, *models("kidney")),
        "leave one out": ("--out", out, *models("gtv"), "--structure", "gtv=ctv"),
    }.items():
        with pytest.raises(ScopelineError, match=cause):
            run(patient, *arguments)
    assert "nothing to measure" in run(patient / "ct.nii.gz", "--out", out).stderr
    for arguments in (["--mask", "heart"], ["--mask", "../x=y"], models("gtv")):
        assert run(patient, *arguments).exit_code == 2
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("pet-dicom", ["SUVmax in the GTV: 7.91067", "Not used: GTV_Edema"]),
        ("chest-dicom", ["GTV: 156.4 ml", "Lung-Left + Lung-Right", "spinal canal: 44.8 ml"]),
    ],
)
def test_real_exports_are_measured(real_data, tmp_path, name, lines):
    said = printed_by("targets", unpacked(real_data, name, tmp_path))
    assert not [line for line in lines if line not in said]
