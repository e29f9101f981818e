"""Runs the graphs of a scan bundle, each on the channels and on what earlier ones gave."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from scopeline_models.runtime.bundle import damaged
from scopeline_models.runtime.engines.ort import cpu_session
from scopeline_models.runtime.engines.runner import Probabilities, are_probabilities, first_line
from scopeline_models.runtime.scan_manifest import ScanManifest


class Chain:
    """On one thread a window, which scales better than sharing one. Any thread may call."""

    def __init__(self, folder: Path, manifest: ScanManifest) -> None:
        self._folder, self._graphs = folder, manifest.graphs
        try:
            self._sessions = {n: cpu_session(folder / g.file, 1) for n, g in self._graphs.items()}
        except Exception as error:  # The library's errors have no narrower common base.
            raise damaged(folder, f"its model does not load ({first_line(error)})") from None

    @property
    def channels(self) -> list[str]:
        """The inputs that no graph gives."""
        given = {graph.outputs[0].name for graph in self._graphs.values()}
        taken = (tensor.name for graph in self._graphs.values() for tensor in graph.inputs)
        return [name for name in dict.fromkeys(taken) if name not in given]

    def runnable(self, channels: Collection[str]) -> list[str]:
        known, names = {*channels}, []
        for name, graph in self._graphs.items():
            if all(tensor.name in known for tensor in graph.inputs):
                known.add(graph.outputs[0].name)
                names.append(name)
        if not names:
            raise damaged(self._folder, "none of its graphs runs on the scan alone")
        return names

    def run(self, window: Mapping[str, Probabilities]) -> dict[str, Probabilities]:
        """From channels `(z, y, x)` to each runnable graph's `(classes, z, y, x)`."""
        known = {
            name: np.ascontiguousarray(v[None, None], np.float32) for name, v in window.items()
        }
        answers = {}
        for name in self.runnable(window):
            graph, listed = self._graphs[name], self._graphs[name].outputs[0]
            feed = {tensor.name: known[tensor.name] for tensor in graph.inputs}
            try:
                (output,) = self._sessions[name].run([listed.name], feed)
            except Exception as error:
                cause = f"its model does not run ({first_line(error)})"
                raise damaged(self._folder, cause) from None
            if output.shape != listed.shape or not are_probabilities(output):
                raise damaged(self._folder, "its model does not give the probabilities listed")
            known[listed.name], answers[name] = output, output[0]
        return answers
