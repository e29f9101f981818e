"""Pieces that several networks are made of."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    """With its batch norm."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs)
    )


def pooled(features: Tensor) -> Tensor:
    """The mean, for what fills the view, beside the maximum, for what is small."""
    return torch.cat([features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)], 1)


def resized(logits: Tensor, size: torch.Size) -> Tensor:
    same = logits.shape[2:] == size
    return logits if same else functional.interpolate(logits, size, mode="bilinear")
