"""A network with all that a bundle's graph does around it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from scopeline_models.networks.architecture import Architecture, Preprocess
from scopeline_models.networks.base import EncoderDecoder
from scopeline_models.networks.layers import convolution, pooled, resized

# So that mild doubt about presence does not hold the heatmap down.
_GATE_STEEPNESS = 3
# In grey levels: those of a clear view, and the contrast that noise alone has.
_USUAL_BRIGHTNESS, _USUAL_CONTRAST, _NOISE = 150.0, 44.0, 8.0
_MOST_BRIGHTENING = 2.5
_LABEL_CHANNELS, _LABEL_DROPOUT = 256, 0.3


def normalise(
    frames: Tensor, preprocess: Preprocess, *, levelled: bool = False, grey: bool = False
) -> Tensor:
    """From uint8 RGB `(N, H, W, 3)` to a network's input."""
    mean, deviation = (
        torch.tensor(values, device=frames.device)[:, None, None]
        for values in (preprocess.mean, preprocess.deviation)
    )
    # The cast comes first because TensorRT takes uint8 only at a graph's edge.
    planes = (frames.float().flip(3) if preprocess.is_bgr else frames.float()).permute(0, 3, 1, 2)
    planes = level(planes) if levelled else planes
    return ((planes.mean(1, keepdim=True) if grey else planes) - mean) / deviation


def level(planes: Tensor) -> Tensor:
    """Raises a dim or hazy picture to the usual brightness and contrast. Black stays black."""
    samples = planes[..., 4::8, 4::8]
    lit = (samples.amax(1, keepdim=True) > _NOISE).to(planes.dtype)
    weights = lit / (lit.sum((2, 3), keepdim=True) + 1)
    mean = (samples * weights).sum((2, 3), keepdim=True)
    variance = ((samples - mean) ** 2 * weights).sum((1, 2, 3), keepdim=True) / 3
    brightness = mean.amax(1, keepdim=True) + 1
    brightening = (_USUAL_BRIGHTNESS / brightness).clamp(1.0, _MOST_BRIGHTENING)
    gain = torch.maximum(brightening, _USUAL_CONTRAST / (variance + _NOISE**2).sqrt())
    return (planes * gain + mean * (brightening - gain)).clamp(0.0, 255.0)


def gated(pixels: Tensor, presence: Tensor | None, gates: Tensor) -> Tensor:
    """No pixel's logit is above the one for its class being in the picture at all.

    The surest pixel counts towards that too, as the presence head overlooks small lesions.
    """
    if presence is None:
        return pixels
    evidence = (presence + pixels.amax((2, 3), keepdim=True)) / 2
    return torch.minimum(pixels, _GATE_STEEPNESS * (evidence - gates.reshape(-1, 1, 1)))


def is_head(weight_name: str) -> bool:
    """Whether this weight of a network has one row for each class."""
    return weight_name.partition(".")[0].endswith("_head")


class Logits(NamedTuple):
    """Of the pixels at the network's own stride, of each class's presence, and of frame labels."""

    pixels: Tensor | None
    presence: Tensor | None
    labels: Tensor | None


class Deployed(nn.Module):
    """From uint8 RGB `(N, H, W, 3)` to the probabilities of its classes, its frame labels, or both.

    The classes' are `(N, classes, H, W)` or half as fine, and the labels' `(N, labels)`. A class's
    probability is sigmoid(slope × gated logit + offset). A `grey` model sees no colour.
    """

    def __init__(
        self,
        network: EncoderDecoder,
        architecture: Architecture,
        preprocess: Preprocess,
        classes: int,
        *,
        labels: int = 0,
        levelled: bool = False,
        grey: bool = False,
    ) -> None:
        super().__init__()
        self.network, self.architecture, self.preprocess = network, architecture, preprocess
        self.classes, self.labels, self.levelled, self.grey = classes, labels, levelled, grey
        self.gates = nn.Buffer(torch.zeros(classes))
        self.slopes = nn.Buffer(torch.ones(classes))
        self.offsets = nn.Buffer(torch.zeros(classes))
        if labels:
            widened = convolution(network.deepest_channels, _LABEL_CHANNELS, 1)
            self.label_features = nn.Sequential(*widened, nn.ReLU())
            self.label_head = nn.Conv2d(2 * _LABEL_CHANNELS, labels, 1)

    @property
    def device(self) -> torch.device:
        return self.gates.device

    def logits(self, frames: Tensor) -> Logits:
        pictures = normalise(frames, self.preprocess, levelled=self.levelled, grey=self.grey)
        features = self.network.encode(pictures.to(self.gates.dtype))
        # Before any head, since the quantiser leaves alone all that follows the first.
        evidence = pooled(self.label_features(features[-1])) if self.labels else None
        decoded = self.network.decode(features) if self.classes else None
        pixels, presence = decoded if isinstance(decoded, tuple) else (decoded, None)
        if evidence is None:
            return Logits(pixels, presence, None)
        evidence = functional.dropout(evidence, _LABEL_DROPOUT, self.training)
        return Logits(pixels, presence, self.label_head(evidence).flatten(1))

    def forward(self, frame: Tensor) -> tuple[Tensor, ...]:
        pixels, presence, labels = self.logits(frame)
        if pixels is not None:
            pixels = gated(pixels, presence, self.gates)
            calibrated = self.slopes[:, None, None] * pixels + self.offsets[:, None, None]
            # Twice the logits' own size draws a smooth outline, and all that follows is cheaper.
            sides = zip(frame.shape[1:3], pixels.shape[2:], strict=True)
            pixels = resized(calibrated, torch.Size(min(whole, 2 * own) for whole, own in sides))
        return tuple(logits.sigmoid() for logits in (pixels, labels) if logits is not None)
