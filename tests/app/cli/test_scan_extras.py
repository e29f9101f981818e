import pytest
import SimpleITK as sitk

from support.command import failure_line, scopeline
from support.scan_bundles import write_scan_bundle
from support.volumes import abdomen


def lacking(package, folder):
    """An environment in which importing `package` fails as if it were not installed."""
    (folder / "shadow").mkdir()
    code = f"raise ModuleNotFoundError(name={package!r})"
    (folder / "shadow" / f"{package}.py").write_text(code)
    return {"PYTHONPATH": str(folder / "shadow")}


@pytest.mark.parametrize(
    "command", ["kidney a.nii --mask b.nii", "targets patient", "targets train gtv set --out m"]
)
def test_without_the_scans_extra_the_install_command_is_named(command, tmp_path):
    run = scopeline(*command.split(), env=lacking("SimpleITK", tmp_path), cwd=tmp_path)
    assert "pip install '.[scans]'" in failure_line(run)


def test_only_training_needs_torch(tmp_path):
    for kind, image in zip(("images", "masks"), abdomen(), strict=True):
        (tmp_path / kind).mkdir()
        sitk.WriteImage(image, tmp_path / kind / "one.nii")
    model, env = write_scan_bundle(tmp_path / "model", "kidney"), lacking("torch", tmp_path)
    assert "Dice" in scopeline("kidney", "evaluate", tmp_path, "--model", model, env=env).stdout
    run = scopeline("kidney", "train", tmp_path, "--out", tmp_path / "new", env=env)
    assert "pip install '.[train]'" in failure_line(run)
