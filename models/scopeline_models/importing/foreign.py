"""A model file from elsewhere, made into a bundle under any preprocessing."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from scopeline_calibration.arrays import Picture, Size
from scopeline_models.datasets.names import counted
from scopeline_models.errors import ScopelineError
from scopeline_models.importing.checkpoint import read_checkpoint
from scopeline_models.importing.plain_onnx import PlainOnnx
from scopeline_models.networks.architecture import Output, Preprocess
from scopeline_models.networks.deployed import Deployed
from scopeline_models.runtime.bundle import Bundle, checksum
from scopeline_models.runtime.engine import Engine
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.training.card import model_card, plain
from scopeline_models.training.export import MODEL_FILE, check_export, export
from scopeline_models.training.publishing import CARD_FILE, Destination, describe
from scopeline_models.training.start import checked_side

# The study's: 0.5 after the sigmoid, and no region too small to show.
_THRESHOLD, _MIN_AREA = 0.5, 0.0


class Foreign:
    def __init__(
        self, path: Path, classes: Sequence[str], side: int | None, output: Output | None
    ) -> None:
        if not path.is_file():
            raise ScopelineError(f"{path} is not a file; give a checkpoint or an ONNX file.")
        self._path, self._classes, self._side = path, classes, side and checked_side(side)
        self._graph = PlainOnnx(path) if path.suffix.lower() == ".onnx" else None
        if self._graph:
            self.architecture, self._output = "onnx", self._checked_output(self._graph, output)
            return
        self._network, self._architecture, outputs = read_checkpoint(path)
        self.architecture = self._architecture.name
        if outputs != len(classes):
            raise ScopelineError(
                f"{path} has {counted(outputs, 'output')}, not {len(classes)}; give --class once "
                "for each."
            )
        if output not in (Output.LOGITS, None if outputs == 1 else Output.LOGITS):
            raise ScopelineError(
                f"If each output of {path} is a logit of its own, pass --output logits; for a "
                "softmax, export the model to ONNX and import that."
            )

    def write(self, folder: Path, preprocess: Preprocess, out: Destination) -> Bundle:
        folder.mkdir(parents=True)
        size = self._size(preprocess)
        model = None
        output_size: Size | None
        if self._graph:
            file, classes = folder / MODEL_FILE, len(self._classes)
            output_size = self._graph.wrap(file, preprocess, size, self._output, classes)
        else:
            model = Deployed(self._network, self._architecture, preprocess, len(self._classes))
            output_size = export(model, size[0], folder)
        bundle = describe(
            folder,
            name=out.name,
            architecture=self.architecture,
            size=size,
            output_size=output_size,
            classes=[(name, _THRESHOLD, _MIN_AREA) for name in self._classes],
            trained_on=f"unknown data; imported from {self._path.name}",
            caution=out.caution,
        )
        origin = (
            f"Imported from {plain(self._path.name)}, whose SHA-256 is {checksum(self._path)}. It "
            f"is fed {preprocess} at {size[0]}×{size[1]}. Its threshold of {_THRESHOLD} and its "
            "probabilities have not been fitted to any data."
        )
        if model:
            gap = check_export(model, bundle, [_trial_picture(size)])
            origin += f" Its ONNX graph is within {gap:.0e} of torch."
        else:
            self._check_range(bundle, size)
        sections = {"Origin": origin, "Terms": "Those of its authors."}
        (folder / CARD_FILE).write_text(model_card(bundle.manifest, sections), encoding="utf-8")
        return bundle

    def _size(self, preprocess: Preprocess) -> Size:
        fixed = self._graph.fixed_size if self._graph else None
        if fixed and self._side and fixed != (self._side, self._side):
            raise ScopelineError(
                f"{self._path} takes only {fixed[0]}×{fixed[1]}; leave out --side."
            )
        return fixed or (self._side or preprocess.side, self._side or preprocess.side)

    def _checked_output(self, graph: PlainOnnx, given: Output | None) -> Output:
        if graph.gives_probabilities and given not in (None, Output.PROBABILITIES):
            raise ScopelineError(f"{self._path} ends in probabilities already; leave out --output.")
        if (output := Output.PROBABILITIES if graph.gives_probabilities else given) is None:
            raise ScopelineError(
                f"{self._path} does not say what its output is; pass --output logits (one for each "
                "class), softmax (logits, background first) or probabilities."
            )
        return output

    def _check_range(self, bundle: Bundle, size: Size) -> None:
        try:
            Engine(bundle, EngineName.CPU_FLOAT32, threads=1).run(_trial_picture(size))
        except ScopelineError:
            raise ScopelineError(
                f"{self._path} does not give probabilities when read as {self._output}; check "
                "--output and --preprocess."
            ) from None


def _trial_picture(size: Size) -> Picture:
    """Mottled red, so that the network works in the range in which it will be used."""
    mottle = np.random.default_rng(0).normal((170, 90, 75), 40, (12, 12, 3))
    return cv2.resize(np.clip(mottle, 0, 255).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)
