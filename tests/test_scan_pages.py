"""Runs the commands of the two scan studies' pages, in order, on generated volumes."""

import csv
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import SimpleITK as sitk

from scopeline_models.volumes.grids import volume_ml
from scopeline_models.volumes.scoring.metrics import dice
from support.command import printed_by
from support.volumes import abdomen, chest

DOCS = Path(__file__).parents[1] / "docs"


def follow(page, shortened):
    """`shortened` has options to add to each command that begins with a key."""
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.S)
    printed = {}
    for line in "".join(blocks).splitlines():
        program, *words = shlex.split(line, comments=True)
        if program != "scopeline":
            subprocess.run(line, shell=True, check=True)
            continue
        added = [options for start, options in shortened.items() if start in line]
        printed[line] = printed_by(*words[:2], *" ".join(added).split(), *words[2:])
    return printed


def save(image, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, path)


def read_json(path):
    return json.loads(Path(path).read_text())


def test_the_kidney_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(1, 4):
        for kind, image in zip(("images", "masks"), abdomen(number), strict=True):
            save(image, f"labelled/{kind}/case{number}.nii.gz")
    for seed, name in enumerate(("scans/a", "more-scans/b"), start=10):
        save(abdomen(seed)[0], f"{name}.nii.gz")
    for kind, image in zip(("images", "masks"), abdomen(20), strict=True):
        save(image, f"held-out/{kind}/case20.nii.gz")
    rows = (
        f"s{s},{v},{r},{300 + 9 * s + r * s + len(v)}"
        for s in range(4)
        for v in ("GE", "Canon")
        for r in (1, 2)
    )
    Path("vendors.csv").write_text("\n".join(["subject,vendor,repeat,total_ml", *rows]))

    # A later --start, which is the page's own, wins.
    quick = {
        "train": "--start random --batch 4 --no-artefacts",
        "--out kidney1": "--steps 60",
        "--out kidney2": "--steps 3 --learning-rate 1e-5",
    }
    follow("kidney.md", quick)

    assert read_json("case1.json")["total_ml"] == pytest.approx(volume_ml(abdomen(1)[1]))
    with Path("round2/volumes.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert float(row["left_ml"]) > float(row["right_ml"])
    assert float(row["total_ml"]) == pytest.approx(volume_ml(abdomen(11)[1]), rel=0.15)
    (summary,) = read_json("scores/scores.json")["summaries"]
    assert summary["figures"]["dice"]["mean"] > 0.85
    assert len(read_json("kidney2/split.json")["earlier"]) == 3
    assert Path("progress/rounds.html").is_file()
    assert Path("agreement/agreement.html").is_file()


def test_the_targets_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, folder in enumerate(("labelled/a", "labelled/b", "patients/p1")):
        subject = chest(seed)
        for name, image in {"ct": subject.image, "pet": subject.pet, **subject.structures}.items():
            save(image, f"{folder}/{name}.nii.gz")

    small = "--spacing 5 5 5 --width 4 --batch 3 --learning-rate 0.03"
    quick = {
        "train gtv": f"{small} --patch 16 16 16 --steps 60",
        "train ctv": f"{small} --patch 24 24 24 --steps 40",
        "train organs": f"{small} --patch 48 48 1 --steps 60",
    }
    printed = follow("targets.md", quick)

    found = {name: sitk.ReadImage(f"outlined/p1/{name}.nii.gz") for name in ("gtv", "ctv")}
    assert dice(found["gtv"], subject.structures["gtv"]) > 0.7
    assert dice(found["ctv"], subject.structures["ctv"]) > 0.6
    assert volume_ml((found["gtv"] | subject.structures["nodes"]) & (found["ctv"] == 0)) == 0
    methods = [one["method"] for one in read_json("scores/scores.json")["summaries"]]
    assert methods == ["CT alone", "early fusion", "chained fusion", "40% of SUVmax"]
    assert any("Left out: 2 scans" in text for text in printed.values())
