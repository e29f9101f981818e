"""A model bundle on disk, checked before anything in it is used."""

import hashlib
import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from scopeline_models.errors import ScopelineError, first_fault
from scopeline_models.runtime.manifest import FORMAT_VERSION, INT8_GRAPH, Manifest
from scopeline_models.runtime.scan_manifest import SCAN_FORMAT_VERSION, ScanManifest, ScanTask

STARTER = "starter"
MANIFEST_FILE = "bundle.json"
_STARTER_FOLDER = Path(__file__).parents[1] / STARTER


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @property
    def graph_path(self) -> Path:
        return self.folder / self.manifest.graph.file

    @property
    def int8_path(self) -> Path | None:
        graph = self.manifest.graphs.get(INT8_GRAPH)
        return self.folder / graph.file if graph and (self.folder / graph.file).is_file() else None

    def damaged(self, cause: str) -> ScopelineError:
        return damaged(self.folder, cause)


def load_bundle(model: str | PathLike[str]) -> Bundle:
    """Open a bundle folder, or the one that ships if `model` is the string "starter"."""
    folder = _STARTER_FOLDER if model == STARTER else Path(model)
    return Bundle(folder, read_bundle(folder, Manifest))


def read_bundle[Kind: (Manifest, ScanManifest)](folder: Path, kind: type[Kind]) -> Kind:
    """The manifest in `folder`, once its files are found to match it."""
    if folder.is_file() and (folder.parent / MANIFEST_FILE).is_file():
        raise ScopelineError(f"{folder} is one file of a bundle; give its folder, {folder.parent}.")
    if folds := folds_in(folder):
        raise ScopelineError(
            f"{folder} holds the folds of a cross-validation; give one, such as {folds[0]}."
        )
    if not (folder / MANIFEST_FILE).is_file():
        starter = f", or '{STARTER}'" * (kind is Manifest)
        raise ScopelineError(
            f"{folder} is not a model bundle; give a folder that holds {MANIFEST_FILE}{starter}."
        )
    manifest = _read_manifest(folder, kind)
    for name, expected in manifest.checksums.items():
        if not (folder / name).is_file():
            # The INT8 graph and the weights for fine-tuning are optional.
            if name in manifest.required_files:
                raise damaged(folder, f"{name} is missing")
        elif checksum(folder / name) != expected.lower():
            raise damaged(folder, f"{name} does not match its checksum")
    return manifest


def task_of(folder: Path) -> ScanTask:
    return read_bundle(Path(folder), ScanManifest).task


def folds_in(folder: Path) -> list[Path]:
    """The bundles that `train --folds` has left in `folder`."""
    if (folder / MANIFEST_FILE).exists():
        return []
    found = (path.parent for path in folder.glob(f"fold*/{MANIFEST_FILE}"))
    return sorted((f for f in found if f.name[4:].isdecimal()), key=lambda f: int(f.name[4:]))


def write_manifest(folder: Path, manifest: Manifest | ScanManifest) -> None:
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_manifest[Kind: (Manifest, ScanManifest)](folder: Path, kind: type[Kind]) -> Kind:
    try:
        fields = json.loads((folder / MANIFEST_FILE).read_bytes())
    except ValueError as error:
        raise damaged(folder, f"{MANIFEST_FILE} is not JSON ({error})") from None
    said = fields if isinstance(fields, dict) else {}
    version, found = said.get("format_version"), said.get("kind")
    newest = FORMAT_VERSION if found == "video-segmentation" else SCAN_FORMAT_VERSION
    if isinstance(version, int) and version > newest:
        raise ScopelineError(
            f"The bundle {folder} has format {version}, and this release reads up to "
            f"{newest}; upgrade Scopeline."
        )
    if (found, kind) == ("scan-segmentation", Manifest):
        raise ScopelineError(
            f"{folder} is a model for 3D scans; use it with `kidney` or `targets`."
        )
    if (found, kind) == ("video-segmentation", ScanManifest):
        raise ScopelineError(f"{folder} is a model for video; give one that was trained on scans.")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise damaged(folder, f"in {MANIFEST_FILE}, {first_fault(error)}") from None


def damaged(folder: Path, cause: str) -> ScopelineError:
    return ScopelineError(f"The bundle {folder} is damaged: {cause}; copy or train it again.")
