"""What every 2D network has, so that any of them can take a head for frame labels."""

from torch import Tensor, nn

Decoded = Tensor | tuple[Tensor, Tensor]
"""Logits of the pixels and, from a network with such a head, of each class's presence."""


class EncoderDecoder(nn.Module):
    """`deepest_channels` is the width of the last features that `encode` gives."""

    deepest_channels: int

    def encode(self, pictures: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def decode(self, features: list[Tensor]) -> Decoded:
        raise NotImplementedError

    def forward(self, pictures: Tensor) -> Decoded:
        return self.decode(self.encode(pictures))
