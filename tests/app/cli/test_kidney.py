import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from typer import BadParameter

from scopeline.cli.main import app
from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.grids import volume_ml
from scopeline_models.volumes.kidneys.entries import kidney_entries
from support.command import printed_by
from support.dicom_scans import write_series
from support.kidneys import LEFT, ORIENTATIONS, RIGHT, VOXEL_ML, blob, saved, scan_of
from support.scan_bundles import write_scan_bundle
from support.volumes import abdomen


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return write_scan_bundle(tmp_path_factory.mktemp("bundles") / "bright", "kidney")


@pytest.fixture(scope="module")
def small():
    return [part[::2, ::2, ::2] for part in abdomen()]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    (folder := tmp_path / "étude").mkdir()
    monkeypatch.chdir(folder)
    return folder


def status_of(*arguments):
    return app([*map(str, arguments)], standalone_mode=False)


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def rows_of(folder):
    with Path(folder, "volumes.csv").open(encoding="utf-8-sig") as file:
        return {row["scan"]: row for row in csv.DictReader(file)}


def test_a_given_mask_is_measured_by_place_whatever_its_labels():
    left, right = blob(*LEFT), blob(*RIGHT)
    image, mask = scan_of(2 * left + right, voxels=np.zeros(left.shape))
    files = (
        saved(image, Path("Roe.nii")),
        "--mask",
        saved(sitk.DICOMOrient(mask, "RIA"), Path("m.nrrd")),
    )
    assert f"left {left.sum() * VOXEL_ML:.1f} ml" in printed_by(
        "kidney", *files, "--json", "v.json"
    )
    volumes = read_json("v.json")
    assert [volumes[f"{key}_ml"] / VOXEL_ML for key in ("left", "right", "total")] == pytest.approx(
        [left.sum(), right.sum(), left.sum() + right.sum()]
    )
    assert (volumes["format_version"], volumes["warnings"]) == (1, [])
    assert "Roe" not in str(volumes)
    with pytest.raises(ScopelineError, match="--force"):
        printed_by("kidney", *files, "--json", "v.json")
    with pytest.raises(ScopelineError, match="needed as it is"):
        printed_by("kidney", *files, "--json", "m.nrrd", "--force")


def test_a_mask_from_another_grid_is_flagged(small):
    files = saved(small[0], Path("scan.nii")), "--mask", saved(abdomen(1)[1], Path("fine.nii"))
    assert "another grid" in printed_by("kidney", *files)


def test_what_a_batch_takes_for_masks_is_named(bundle, small):
    saved(small[0], Path("scans/N4_corrected.nii"))
    with pytest.raises(ScopelineError, match=r"as masks, by name: scans.N4_corrected"):
        printed_by("kidney", "scans", "--model", bundle)
    saved(small[0], Path("scans/p1/T2.nii"))
    saved(small[1], Path("scans/p1/mask.nii"))
    passed_over, measured, *_ = printed_by("kidney", "scans", "--model", bundle).splitlines()
    assert all(name in passed_over for name in ("N4_corrected.nii", "mask.nii"))
    assert measured.startswith("T2: total")


def test_it_needs_a_model_or_a_mask_and_not_both():
    with pytest.raises(ScopelineError, match="kidney train"):
        printed_by("kidney", "scan.nii")
    with pytest.raises(BadParameter):
        printed_by("kidney", "scan.nii", "--model", "b", "--mask", "m.nii")


def test_a_model_gives_the_same_volumes_from_all_48_orders_and_flips(bundle, small):
    for letters in ORIENTATIONS:
        saved(sitk.DICOMOrient(small[0], letters), Path(f"scans/{letters}.nii"))
    printed_by("kidney", "scans", "--model", bundle, "--json", "all.json")
    scans = read_json("all.json")["scans"]
    ((left, right),) = {(scan["left_ml"], scan["right_ml"]) for scan in scans}
    assert len(scans) == 48
    assert left > right
    assert left + right == pytest.approx(volume_ml(small[1]), rel=0.1)


def test_a_batch_names_its_failures_and_ranks_and_saves_the_rest(bundle, small, capsys):
    image = small[0]
    turned = sitk.DICOMOrient(image, "SRA")
    saved(turned, Path("scans/p1/T2.nii.gz"))
    write_series(Path("scans/p2/T2"), image, "MR")
    saved(sitk.SmoothingRecursiveGaussian(image, 6), Path("scans/=<b>blurred.nii"))
    saved(image[22:, :, :], Path("scans/half.nii"))
    saved(image * 0, Path("scans/blank.nii"))
    Path("scans/torn.nii.gz").write_text("no scan")

    assert status_of("kidney", "scans", "--model", bundle, "--out", "out") == 1
    failures = [line.split(":")[1] for line in capsys.readouterr().err.splitlines()]
    assert failures == [" blank", " torn"]
    rows = rows_of("out")
    assert [*rows][:2] == ["half", "'=<b>blurred"]
    assert "found no kidney" in rows["blank"]["failure"]
    assert not rows["blank"]["total_ml"]
    assert float(rows["p1_T2"]["left_ml"]) == pytest.approx(float(rows["p2_T2"]["left_ml"]), 0.01)

    mask = sitk.ReadImage("out/masks/p1_T2.nii.gz")
    assert mask.IsSameImageGeometryAs(turned)
    assert volume_ml(mask == 2) == pytest.approx(float(rows["p1_T2"]["right_ml"]))
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert page.index("half") < page.index("=&lt;b&gt;blurred") < page.index("p1_T2")
    assert page.count("<img") == 16
    assert all(words in page for words in ("A test model.", "Research use only", "torn"))
    assert "Roe" not in page + Path("out/round.json").read_text(encoding="utf-8")


def test_a_sets_masks_serve_a_batch_and_are_never_written_over(bundle, small, capsys):
    for name in ("a", "b", "c"):
        saved(small[0], Path(f"set/images/{name}.nii"))
    saved(small[1], Path("set/masks/a.nii.gz"))
    saved(small[1] * 0, Path("set/masks/B_mask.nii"))
    assert status_of("kidney", "set", "--mask", "set/masks", "--out", "out") == 1
    assert "no mask named c" in capsys.readouterr().err
    rows = rows_of("out")
    assert float(rows["a"]["total_ml"]) == pytest.approx(volume_ml(small[1]))
    assert (rows["b"]["total_ml"], rows["b"]["warnings"]) == ("0.0", "The mask is empty.")
    assert not Path("out/round.json").exists()
    for source in (("--mask", "set/masks"), ("--model", bundle)):
        with pytest.raises(ScopelineError, match="choose another --out"):
            printed_by("kidney", "set", *source, "--out", "set", "--force")


def test_force_replaces_a_round_only_with_a_result_and_never_a_corrected_one(bundle, small):
    def run(name):
        return status_of("kidney", name, "--model", bundle, "--out", "round", "--force")

    for name in ("a.nii", "b.nii"):
        run(saved(small[0], Path(name)))
    Path("torn.nii").touch()
    assert run("torn.nii") == 1
    assert [path.name for path in Path("round").glob("*/*")] == ["b.nii.gz"] * 2
    for place in ("round/corrected/b.nii.gz", "round/masks/b.nii.gz"):
        saved(small[1], Path(place))
        with pytest.raises(ScopelineError, match="holds corrected masks"):
            run("a.nii")
        assert len(kidney_entries([Path("round")])) == 1
        Path(place).unlink()


def test_rounds_train_on_checked_masks_only_and_show_their_correction(bundle, small, study):
    for name in ("p1/a", "p1/b", "p2/c"):
        saved(small[0], Path(f"scans/{name}.nii"))
    Path("scans").rename(scans := os.fsdecode(b"100%41 caf\xe9"))
    for name in ("round9", "round10"):
        printed_by("kidney", scans, "--model", bundle, "--out", name)
    with pytest.raises(ScopelineError, match="has a checked mask"):
        kidney_entries([Path("round9")])
    proposed = sitk.ReadImage("round9/masks/a.nii.gz")
    saved(proposed == 1, Path("round9/corrected/a.seg.nrrd"))
    saved(proposed > 0, Path("round9/corrected/b.nii.gz"))
    shutil.copy("round10/masks/a.nii.gz", "round10/corrected")

    moved = study.rename(study.with_name("moved"))
    rounds = sorted(moved.glob("round*"))
    entries = kidney_entries(rounds)
    assert [(entry.name, entry.patient) for entry in entries] == [("a", "p1"), ("b", "p1")]
    assert volume_ml(entries[0].read().structures["kidney"]) == volume_ml(proposed)

    printed = printed_by("kidney", "rounds", *rounds, "--out", "loop", "--json", "loop.json")
    first, second = read_json("loop.json")["rounds"]
    left, right = volume_ml(proposed == 1), volume_ml(proposed == 2)
    assert (first["name"], first["checked"], first["share_changed"]) == ("round9", 2, 0.5)
    assert first["changed_percent"] == pytest.approx(100 * right / (2 * left + right))
    assert first["mean_dice"] == pytest.approx((1 + 2 * left / (2 * left + right)) / 2)
    assert (second["changed_percent"], second["mean_dice"]) == (0, 1)
    assert "2 of 3" in printed
    assert "<svg" in Path("loop/rounds.html").read_text(encoding="utf-8")


def test_agreement_prints_plots_and_stores_its_figures_without_subjects():
    rows = [
        f"Roe{subject},{vendor},{300 + 40 * subject + step * (subject + 1) + repeat * subject}"
        for subject in range(3)
        for step, vendor in enumerate(("GE", "<i>Other"))
        for repeat in range(2)
    ]
    Path("t.csv").write_text("\n".join(["subject,vendor,total_ml", *rows]))
    printed = printed_by("kidney", "agreement", "t.csv", "--out", "out", "--json", "a.json")
    assert "GE − <i>Other: bias -2.0 ml" in printed
    assert read_json("a.json")["repeated_measures_anova"]["f"] == pytest.approx(12)
    page = Path("out/agreement.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3
    assert "<i>" not in page
    assert "roe" not in (page + Path("a.json").read_text(encoding="utf-8")).lower()
