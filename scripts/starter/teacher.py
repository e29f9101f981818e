"""The starter's teacher: DINOv2-S under a small decoder. It is too slow to ship."""

import timm
import torch
from loop import DEVICE, Descent, batches
from torch import Tensor, nn

from scopeline_models.networks.architecture import Architecture, Preprocess
from scopeline_models.networks.deployed import Deployed, resized
from scopeline_models.training.crops import Crops
from scopeline_models.training.learner import loss_of

ENCODER = "vit_small_patch14_dinov2.lvd142m"
WIDTH = 384
_SEEN = torch.Size((336, 336))
_ENCODER_RATE, _RATE_BY_LAYER, _DECODER_RATE = 1e-4, 0.8, 1e-3


def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Teacher(nn.Module):
    """Gives logits as the small U-Net does. `features` are those of its latest pictures."""

    features: Tensor

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        self.encoder = timm.create_model(
            ENCODER, pretrained=pretrained, img_size=_SEEN[0], drop_path_rate=0.1
        )
        self.joined = _block(3 * WIDTH, 192, 1)
        self.coarse = _block(192, 64)
        self.edges = nn.Sequential(_block(3, 16, stride=2), _block(16, 32, stride=2))
        self.fine = _block(96, 48)
        self.pixel_head = nn.Conv2d(48, 1, 1)
        self.presence_head = nn.Conv2d(2 * 192, 1, 1)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        layers = self.encoder.forward_intermediates(
            resized(pictures, _SEEN), [5, 8, 11], norm=True, intermediates_only=True
        )
        self.features = layers[-1].detach()
        joined = self.joined(torch.cat(layers, 1).contiguous(memory_format=torch.channels_last))
        edges = self.edges(pictures)
        fine = self.fine(torch.cat([resized(self.coarse(joined), edges.shape[2:]), edges], 1))
        pooled = [joined.mean((2, 3), keepdim=True), joined.amax((2, 3), keepdim=True)]
        return self.pixel_head(fine), self.presence_head(torch.cat(pooled, 1))


def train_teacher(network: Teacher, crops: Crops, *, steps: int = 3000, size: int = 32) -> Deployed:
    model = Deployed(network, Architecture(), Preprocess.IMAGENET_RGB, 1, levelled=True)
    model.to(DEVICE, memory_format=torch.channels_last).train()
    descent = Descent(((w, _peak_rate(name)) for name, w in network.named_parameters()), steps)
    descent.run(
        lambda batch: loss_of(model, batch, plain=False)[0],
        batches(crops, size=size, steps=steps, seed=1),
    )
    return model.eval()


def _peak_rate(name: str) -> float:
    """The earlier a pretrained layer, the less it should change."""
    part, kind, number, *_ = *name.split("."), ""
    if part != "encoder":
        return _DECODER_RATE
    depth = int(number) if kind == "blocks" else 11 if kind == "norm" else -1
    return _ENCODER_RATE * _RATE_BY_LAYER ** (11 - depth)
