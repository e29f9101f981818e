"""FCN-8s (Long et al., 2015) on a VGG16 of a quarter of the usual width."""

from torch import Tensor, nn

from scopeline_models.networks.base import EncoderDecoder
from scopeline_models.networks.layers import convolution, resized

_WIDTHS, _DEPTHS = (16, 32, 64, 128, 128), (2, 2, 3, 3, 3)
_DENSE_WIDTH = 1024


def _stage(inputs: int, width: int, depth: int) -> nn.Sequential:
    layers = ([*convolution(width if n else inputs, width, 3), nn.ReLU()] for n in range(depth))
    return nn.Sequential(*(layer for group in layers for layer in group), nn.MaxPool2d(2))


class Fcn8s(EncoderDecoder):
    """Adds the scores at strides 32, 16 and 8. Batch norm lets it learn from random weights."""

    deepest_channels = _WIDTHS[-1]

    def __init__(self, *, classes: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList(map(_stage, (3, *_WIDTHS), _WIDTHS, _DEPTHS))
        self.dense = nn.Sequential(
            *convolution(_WIDTHS[-1], _DENSE_WIDTH, 7),
            nn.ReLU(),
            *convolution(_DENSE_WIDTH, _DENSE_WIDTH, 1),
            nn.ReLU(),
        )
        widths = (*_WIDTHS[2:4], _DENSE_WIDTH)
        self.score_head = nn.ModuleList(nn.Conv2d(width, classes, 1) for width in widths)

    def encode(self, pictures: Tensor) -> list[Tensor]:
        features = [pictures]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[2:]

    def decode(self, features: list[Tensor]) -> Tensor:
        fourth, eighth, sixteenth, deepest = features
        scores = self.score_head[2](self.dense(deepest))
        for level, skip in ((1, sixteenth), (0, eighth)):
            scores = resized(scores, skip.shape[2:]) + self.score_head[level](skip)
        return resized(scores, fourth.shape[2:])
