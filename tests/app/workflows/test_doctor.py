import shutil

import pytest

from scopeline import ScopelineError, Segmenter
from scopeline.workflows import doctor
from scopeline.workflows.doctor import Grade, examine
from scopeline_models.runtime import engine
from scopeline_models.runtime.engines.nvidia import Gpu, first_gpu
from support.command import scopeline

TWO_SCREENS = ["DP-1", "HDMI-1"]
without_a_gpu = pytest.mark.skipif(first_gpu(), reason="the GPU may really work")


@pytest.fixture
def check(clip, model, tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "PCI_DEVICES", tmp_path / "pci")

    def found(subject, source=clip, model=model, screens=TWO_SCREENS, cases=tmp_path / "new/cases"):
        findings = examine(str(source), None, str(model), screens, cases)
        finding = next(finding for finding in findings if finding.subject == subject)
        assert bool(finding.remedy) == (finding.grade is not Grade.OK)
        return finding

    return found


def test_a_source_is_graded_by_what_it_delivers(check, feed):
    assert str(check("Camera")).endswith("gives 480×270, 25 FPS, h264.")
    feed.rate = 8
    assert "under 25 FPS" in check("Camera", feed.source).text
    feed.close()
    assert check("Camera", feed.source).grade is Grade.FAILED


@without_a_gpu
def test_an_nvidia_card_without_a_driver_is_a_finding(check, tmp_path):
    assert check("Engine").grade is Grade.OK
    (card := tmp_path / "pci/0000:01:00.0").mkdir(parents=True)
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030000\n")
    assert "left unused, as it has no driver" in check("Engine").text


@without_a_gpu
def test_an_nvidia_card_without_its_libraries_is_a_finding(check, monkeypatch, tmp_path):
    for module in (doctor, engine):
        monkeypatch.setattr(module, "first_gpu", lambda: Gpu("A card", "13.0", "580"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    finding = check("Engine")
    assert "left unused (TensorRT: " in finding.text
    assert ".[cuda]" in finding.remedy


@pytest.mark.parametrize(("seconds", "grade"), [(0.01, "ok"), (0.06, "warning"), (0.4, "FAILED")])
def test_a_model_is_graded_by_its_speed(check, monkeypatch, seconds, grade):
    runs, frame = [], Segmenter.frame
    monkeypatch.setattr(Segmenter, "frame", lambda *given: runs.append(1) or frame(*given))
    monkeypatch.setattr(doctor, "perf_counter", lambda: seconds * len(runs))
    assert check("Model").grade == grade


def test_a_missing_model_fails(check, tmp_path):
    assert "is not a model bundle" in check("Model", model=tmp_path).text


def test_screens_are_counted(check):
    none = ScopelineError("There is no display; set DISPLAY.")
    grades = [check("Screens", screens=screens).grade for screens in (TWO_SCREENS, ["DP-1"], none)]
    assert grades == [Grade.OK, Grade.WARNING, Grade.FAILED]


def test_a_small_or_unwritable_disk_fails(check, clip, monkeypatch):
    assert "Cannot write in" in check("Disk", cases=clip / "cases").text
    usage = shutil.disk_usage("/")._replace(free=2e9)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert check("Disk").grade is Grade.FAILED


def test_the_command_prints_every_check_and_fails_without_a_camera():
    run = scopeline("doctor", 63, display="offscreen")
    subjects = [line.split(":")[0] for line in run.stdout.splitlines() if line[0] != " "]
    assert subjects == ["Camera", "Driver", "Engine", "Model", "Screens", "Sleep", "Disk"]
    assert "To mend: check that it is connected" in run.stdout
    assert run.returncode == 1


def test_devices_lists_the_screens():
    run = scopeline("devices", "--no-trial", display="xvfb")
    assert run.returncode == 0
    assert run.stdout.startswith("Cameras\n")
    assert "1280×720" in run.stdout.partition("Screens\n  1: ")[2]
