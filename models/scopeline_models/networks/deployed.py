"""A network with all that a bundle's graph does around it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scopeline_models.networks.architecture import Architecture, Preprocess

# So that mild doubt about presence does not hold the heatmap down.
_GATE_STEEPNESS = 3


def normalise(frames: Tensor, preprocess: Preprocess) -> Tensor:
    """From uint8 RGB `(N, H, W, 3)` to a network's input."""
    mean, deviation = (
        torch.tensor(values, device=frames.device)[:, None, None]
        for values in (preprocess.mean, preprocess.deviation)
    )
    # The cast comes first because TensorRT takes uint8 only at a graph's edge.
    planes = (frames.float().flip(3) if preprocess.is_bgr else frames.float()).permute(0, 3, 1, 2)
    return (planes - mean) / deviation


def gated(pixels: Tensor, presence: Tensor | None, gates: Tensor) -> Tensor:
    """No pixel's logit is above the one for its class being in the picture at all."""
    if presence is None:
        return pixels
    return torch.minimum(pixels, _GATE_STEEPNESS * (presence - gates.reshape(-1, 1, 1)))


def is_head(weight_name: str) -> bool:
    """Whether this weight of a network has one row for each class."""
    return weight_name.partition(".")[0].endswith("_head")


def resized(logits: Tensor, size: torch.Size) -> Tensor:
    same = logits.shape[2:] == size
    return logits if same else functional.interpolate(logits, size, mode="bilinear")


class Deployed(nn.Module):
    """From uint8 RGB `(N, H, W, 3)` to probabilities `(N, classes, H, W)`.

    A class's probability is sigmoid(slope × gated logit + offset).
    """

    def __init__(
        self, network: nn.Module, architecture: Architecture, preprocess: Preprocess, classes: int
    ) -> None:
        super().__init__()
        self.network, self.architecture, self.preprocess = network, architecture, preprocess
        self.gates = nn.Buffer(torch.zeros(classes))
        self.slopes = nn.Buffer(torch.ones(classes))
        self.offsets = nn.Buffer(torch.zeros(classes))

    @property
    def device(self) -> torch.device:
        return self.gates.device

    def logits(self, frames: Tensor) -> tuple[Tensor, Tensor | None]:
        """Of the pixels, at the network's own stride, and of presence if it has such a head."""
        output = self.network(normalise(frames, self.preprocess).to(self.gates.dtype))
        return output if isinstance(output, tuple) else (output, None)

    def forward(self, frame: Tensor) -> Tensor:
        logits = gated(*self.logits(frame), self.gates)
        calibrated = self.slopes[:, None, None] * logits + self.offsets[:, None, None]
        return resized(calibrated, frame.shape[1:3]).sigmoid()
