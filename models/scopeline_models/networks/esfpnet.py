"""ESFPNet (Chang et al., 2022): a Mix Transformer under a stage-wise feature pyramid."""

from itertools import pairwise

import segmentation_models_pytorch as smp
import torch
from torch import Tensor, nn

from scopeline_models.networks.architecture import Encoder
from scopeline_models.networks.base import EncoderDecoder
from scopeline_models.networks.layers import convolution, resized

_STAGES = 4


class ESFPNet(EncoderDecoder):
    """Its logits are at a quarter of the input's size."""

    def __init__(self, encoder: Encoder, *, classes: int, pretrained: bool) -> None:
        super().__init__()
        weights = "imagenet" if pretrained else None
        self.encoder = smp.encoders.get_encoder(encoder.replace("-", "_"), weights=weights)
        widths = self.encoder.out_channels[-_STAGES:]
        self.deepest_channels = widths[-1]
        self.projections = nn.ModuleList(nn.Conv2d(width, width, 1) for width in widths)
        self.fusions = nn.ModuleList(
            nn.Sequential(*convolution(own + deeper, own, 1), nn.ReLU(), nn.Conv2d(own, own, 1))
            for own, deeper in pairwise(widths)
        )
        # The paper enlarges the four maps and scores them as one. Both steps are linear, so
        # scoring first gives the same, and enlarges one channel a class in place of hundreds.
        self.level_head = nn.ModuleList(nn.Conv2d(width, classes, 1) for width in widths)

    def encode(self, pictures: Tensor) -> list[Tensor]:
        return self.encoder(pictures)[-_STAGES:]

    def decode(self, features: list[Tensor]) -> Tensor:
        levels = [project(f) for project, f in zip(self.projections, features, strict=True)]
        for stage in reversed(range(_STAGES - 1)):
            deeper = resized(levels[stage + 1], levels[stage].shape[2:])
            levels[stage] = self.fusions[stage](torch.cat([levels[stage], deeper], 1))
        finest, *coarser = (head(f) for head, f in zip(self.level_head, levels, strict=True))
        return sum((resized(scores, finest.shape[2:]) for scores in coarser), finest)
