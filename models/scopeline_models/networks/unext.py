"""UNeXt (Valanarasu and Patel, 2022): three convolutional stages under two of tokenised MLPs."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from scopeline_models.networks.base import EncoderDecoder
from scopeline_models.networks.layers import convolution

_CHANNELS = (16, 32, 128, 160, 256)
_CONVOLUTIONAL_STAGES = 3
_SHIFT_GROUPS = 5


class _ChannelNorm(nn.LayerNorm):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def _shifted(features: Tensor, axis: int) -> Tensor:
    """Five groups of channels, moved along `axis` by −2 to 2 places."""
    reach = _SHIFT_GROUPS // 2
    padded = functional.pad(features, (0, 0, reach, reach) if axis == 2 else (reach, reach))
    groups = enumerate(padded.chunk(_SHIFT_GROUPS, 1))
    return torch.cat([group.narrow(axis, n, features.shape[axis]) for n, group in groups], 1)


class _TokenisedMlp(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.before, self.after = _ChannelNorm(channels), _ChannelNorm(channels)
        self.first, self.second = nn.Conv2d(channels, channels, 1), nn.Conv2d(channels, channels, 1)
        self.depthwise = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)

    def forward(self, tokens: Tensor) -> Tensor:
        mixed = functional.gelu(self.depthwise(self.first(_shifted(self.before(tokens), 2))))
        return self.after(tokens + self.second(_shifted(mixed, 3)))


def _down(stage: int, inputs: int, outputs: int) -> nn.Sequential:
    if stage < _CONVOLUTIONAL_STAGES:
        return nn.Sequential(*convolution(inputs, outputs, 3), nn.MaxPool2d(2), nn.ReLU())
    patches = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1)
    return nn.Sequential(patches, _ChannelNorm(outputs), _TokenisedMlp(outputs))


def _up(inputs: int, outputs: int) -> nn.Sequential:
    enlarge = nn.Upsample(scale_factor=2, mode="bilinear")
    return nn.Sequential(*convolution(inputs, outputs, 3), enlarge, nn.ReLU())


class UNeXt(EncoderDecoder):
    deepest_channels = _CHANNELS[-1]

    def __init__(self, *, classes: int) -> None:
        super().__init__()
        steps = enumerate(pairwise((3, *_CHANNELS)))
        self.downs = nn.ModuleList(_down(stage, *widths) for stage, widths in steps)
        self.ups = nn.ModuleList(_up(*widths) for widths in pairwise(_CHANNELS[::-1]))
        self.mixers = nn.ModuleList(
            _TokenisedMlp(width) if stage < 2 else nn.Identity()
            for stage, width in enumerate(_CHANNELS[-2::-1])
        )
        self.last = _up(_CHANNELS[0], _CHANNELS[0])
        self.pixel_head = nn.Conv2d(_CHANNELS[0], classes, 1)

    def encode(self, pictures: Tensor) -> list[Tensor]:
        skips = [pictures]
        for down in self.downs:
            skips.append(down(skips[-1]))
        return skips

    def decode(self, features: list[Tensor]) -> Tensor:
        *skips, decoded = features
        for up, mixer in zip(self.ups, self.mixers, strict=True):
            decoded = mixer(up(decoded) + skips.pop())
        return self.pixel_head(self.last(decoded))
