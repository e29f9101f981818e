"""The small U-Net, for one slice of a scan and its two neighbours."""

from torch import Tensor, nn

from scopeline_models.networks.layers import convolution, resized
from scopeline_models.networks.small_unet import SmallUNet

_STEM_CHANNELS, _EDGE_CHANNELS = 32, 16


class SliceUNet(nn.Module):
    """Maps `(N, 3, 1, y, x)` to logits at that size, and at a quarter of it.

    A volume hangs on where the edge lies, so one more level refines the small U-Net's logits.
    """

    def __init__(self, *, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.unet = SmallUNet(classes=classes, pretrained=pretrained)
        self.edges = nn.Sequential(
            convolution(_STEM_CHANNELS, _EDGE_CHANNELS, 1),
            nn.Conv2d(_EDGE_CHANNELS, _EDGE_CHANNELS, 3, padding=1, groups=_EDGE_CHANNELS),
            nn.ReLU(inplace=True),
            nn.Conv2d(_EDGE_CHANNELS, classes, 1),
        )

    def forward(self, voxels: Tensor) -> list[Tensor]:
        features = self.unet.encode(4 * voxels[:, :, 0] - 1.5)  # About ImageNet's range.
        coarse, _ = self.unet.decode(features)
        fine = resized(coarse, features[0].shape[2:]) + self.edges(features[0])
        return [resized(fine, voxels.shape[3:])[:, :, None], coarse[:, :, None]]
