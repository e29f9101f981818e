"""The progressive semantically-nested network (PSNN) of Jin et al. 2021."""

from torch import Tensor, nn
from torch.nn import functional

_LAYERS = (2, 2, 3, 3)
PSNN_STEP = 8


class PSNN(nn.Module):
    """Maps `(N, channels, z, y, x)` to logits at 1, 1/2, 1/4 and 1/8 of that size.

    Each level adds its own logits to the enlarged ones of the level below, and the decoder has
    no other weights. Sides are multiples of 8; a `flat` network takes slices, with z of 1.
    """

    def __init__(self, channels: int, *, classes: int, width: int, flat: bool = False) -> None:
        super().__init__()
        self._flat = flat
        widths = [width << level for level in range(len(_LAYERS))]
        kind = nn.Conv2d if flat else nn.Conv3d
        norm, pool = (nn.BatchNorm2d, nn.MaxPool2d) if flat else (nn.BatchNorm3d, nn.MaxPool3d)
        self.blocks = nn.ModuleList()
        for level, (layers, outputs) in enumerate(zip(_LAYERS, widths, strict=True)):
            block = nn.Sequential(*[pool(2)] * (level > 0))
            for _ in range(layers):
                block.append(kind(channels, outputs, 3, padding=1, bias=False))
                block.extend([norm(outputs), nn.ReLU(inplace=True)])
                channels = outputs
            self.blocks.append(block)
        self.heads = nn.ModuleList(kind(outputs, classes, 1) for outputs in widths)
        # Most voxels are background, and the deepest level's bias reaches all the others.
        nn.init.constant_(self.heads[-1].get_parameter("bias"), -2.0)

    def forward(self, voxels: Tensor) -> list[Tensor]:
        features, levels = voxels[:, :, 0] if self._flat else voxels, []
        for block, head in zip(self.blocks, self.heads, strict=True):
            features = block(features)
            levels.append(head(features))
        mode = "bilinear" if self._flat else "trilinear"
        for level in reversed(range(len(levels) - 1)):
            below = functional.interpolate(levels[level + 1], scale_factor=2.0, mode=mode)
            levels[level] = levels[level] + below
        return [logits[:, :, None] for logits in levels] if self._flat else levels
