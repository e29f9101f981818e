"""The small U-Net: a MobileNetV4 encoder under a narrow depthwise decoder."""

from typing import Self

import timm
from torch import Tensor, nn
from torch.nn import functional

from scopeline_models.networks.base import EncoderDecoder
from scopeline_models.networks.layers import convolution, pooled

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
_STAGE_CHANNELS = (32, 64, 96, 128)  # at strides 4, 8, 16 and 32
_DECODER_CHANNELS = 48


def _separable(channels: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels, channels, 3, padding=1, groups=channels, bias=False),
        *convolution(channels, channels, 1),
        nn.ReLU(inplace=True),
    )


class SmallUNet(EncoderDecoder):
    """Maps normalised RGB `(N, 3, H, W)` to two sets of logits, one channel a class.

    The pixel logits are `(N, classes, H/4, W/4)`. The presence logits, `(N, classes, 1, 1)`, say
    whether the class is in the picture at all; they keep the outline off lesion-free frames.
    `H` and `W` are multiples of 32.
    """

    deepest_channels = _STAGE_CHANNELS[-1]

    def __init__(self, *, classes: int, pretrained: bool) -> None:
        super().__init__()
        encoder = timm.create_model(ENCODER, pretrained=pretrained)
        self.stem = nn.Sequential(encoder.get_submodule("conv_stem"), encoder.get_submodule("bn1"))
        # The last, 960-wide block serves classification and is left out.
        self.stages = nn.ModuleList(list(encoder.get_submodule("blocks").children())[:-1])
        self.skips = nn.ModuleList(convolution(c, _DECODER_CHANNELS, 1) for c in _STAGE_CHANNELS)
        self.blocks = nn.ModuleList(_separable(_DECODER_CHANNELS) for _ in _STAGE_CHANNELS)
        self.pixel_head = nn.Conv2d(_DECODER_CHANNELS, classes, 1)
        self.presence_features = nn.Sequential(convolution(_STAGE_CHANNELS[-1], 128, 1), nn.ReLU())
        self.presence_head = nn.Conv2d(2 * 128, classes, 1)
        self._frozen: tuple[nn.Module, ...] = ()

    def freeze_first_layers(self) -> None:
        """For fine-tuning: they cost a quarter of a step, and learn nothing that helps."""
        self._frozen = self.stem, self.stages[0]
        for layer in self._frozen:
            layer.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    def encode(self, pictures: Tensor) -> list[Tensor]:
        features = [self.stem(pictures)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features

    def decode(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        decoded = self.blocks[-1](self.skips[-1](features[-1]))
        for level in reversed(range(len(self.stages) - 1)):
            enlarged = functional.interpolate(decoded, scale_factor=2.0, mode="bilinear")
            decoded = self.blocks[level](enlarged + self.skips[level](features[level + 1]))

        evidence = pooled(self.presence_features(features[-1]))
        return self.pixel_head(decoded), self.presence_head(evidence)
