"""Checks where a bundle is to go, and puts a finished one there."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scopeline_calibration.arrays import Size
from scopeline_models.datasets.names import label_key, precedence
from scopeline_models.datasets.saved_split import SPLIT_FILE
from scopeline_models.errors import ScopelineError
from scopeline_models.overwriting import check_overwrite, is_vacant
from scopeline_models.runtime import manifest as described
from scopeline_models.runtime.bundle import (
    MANIFEST_FILE,
    Bundle,
    checksum,
    folds_in,
    write_manifest,
)
from scopeline_models.runtime.modality import Modality
from scopeline_models.runtime.scan_manifest import SCAN_GRAPHS
from scopeline_models.training.export import MODEL_FILE, WEIGHTS_FILE
from scopeline_models.training.quantise import INT8_FILE

CARD_FILE = "MODEL_CARD.md"


@dataclass(frozen=True)
class Destination:
    folder: Path
    caution: str = ""
    force: bool = False

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def work_folder(self, job: str) -> Path:
        """A name that no folder of the user's would have, since it is removed at the end."""
        return self.folder.resolve().with_name(f"{self.name}.scopeline-{job}")

    def check(self, classes: Sequence[str] = ()) -> None:
        """Everything that could otherwise fail only after an hour of training."""
        fitting = all(0 < len(name) <= described.LONGEST_NAME for name in classes)
        if len(set(map(label_key, classes))) < len(classes) or not fitting:
            raise ScopelineError(
                f"Class names must differ and have 1 to {described.LONGEST_NAME} characters."
            )
        if len(classes) > described.MOST_CLASSES:
            raise ScopelineError(
                f"A model has at most {described.MOST_CLASSES} classes; name fewer."
            )
        if len(self.caution) > described.LONGEST_CAUTION:
            raise ScopelineError(
                f"The caution must fit on screen; use {described.LONGEST_CAUTION} characters."
            )
        out = self.folder
        if not is_vacant(out):
            if not ((out / MANIFEST_FILE).is_file() or folds_in(self.folder)):
                raise ScopelineError(f"{out} exists and is not a bundle; choose another --out.")
            check_overwrite(out, force=self.force)

    def publish(self, staged: Path) -> None:
        """What an older model leaves behind would pass for this one's."""
        for folder in (*folds_in(self.folder), self.folder):
            graphs = MODEL_FILE, INT8_FILE, *(f"{graph}.onnx" for graph in SCAN_GRAPHS)
            for name in (MANIFEST_FILE, *graphs, WEIGHTS_FILE, SPLIT_FILE, CARD_FILE):
                (folder / name).unlink(missing_ok=True)
            for suffix in ("csv", "svg"):
                (folder / f"curves.{suffix}").unlink(missing_ok=True)
            if folder != self.folder and not any(folder.iterdir()):
                folder.rmdir()
        shutil.copytree(staged, self.folder, dirs_exist_ok=True)


def describe(
    folder: Path,
    *,
    name: str,
    architecture: str,
    size: Size,
    classes: Sequence[tuple[str, float, float]],
    trained_on: str,
    caution: str,
    output_size: Size | None = None,
    frame_labels: Sequence[described.FrameLabel] = (),
    modality: Modality = Modality.SCOPE,
) -> Bundle:
    """Write the manifest of the model files in `folder`. A class is a name, threshold and area."""
    # Ablated tissue has the second colour even alone, so that it never looks like tumour.
    first_colour = int(bool(classes) and precedence(classes[0][0]) == 2)
    files = [folder / file for file in (MODEL_FILE, WEIGHTS_FILE) if (folder / file).exists()]
    manifest = described.Manifest(
        format_version=described.FORMAT_VERSION,
        kind="video-segmentation",
        name=name,
        architecture=architecture,
        graphs=described.segment_graph(
            MODEL_FILE, size, len(classes), output_size, len(frame_labels)
        ),
        classes=tuple(
            described.TissueClass(
                name=label, colour=described.default_colour(index), threshold=cut, min_area=area
            )
            for index, (label, cut, area) in enumerate(classes, start=first_colour)
        ),
        frame_labels=tuple(frame_labels),
        modality=modality,
        trained_on=trained_on,
        caution=caution,
        checksums={file.name: checksum(file) for file in files},
    )
    write_manifest(folder, manifest)
    return Bundle(folder, manifest)
