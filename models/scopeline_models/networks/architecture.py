"""Which network, and how its input is scaled. Loads without torch."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

_IMAGENET_MEAN, _IMAGENET_SD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
SIDE_STEP = 32


class Network(StrEnum):
    SMALL = "small"
    UNET = "unet"
    UNET_PLUS_PLUS = "unet++"
    UNEXT = "unext"


class Encoder(StrEnum):
    RESNET18 = "resnet18"
    RESNET34 = "resnet34"
    RESNET50 = "resnet50"


@dataclass(frozen=True)
class Architecture:
    """`encoder` and `scse` attention apply to U-Net and U-Net++ alone."""

    network: Network = Network.SMALL
    encoder: Encoder = Encoder.RESNET34
    scse: bool = False

    @classmethod
    def named(cls, name: str) -> Self | None:
        if match := re.fullmatch(r"(unet|unet\+\+)-(resnet(?:18|34|50))(-scse)?", name):
            return cls(Network(match[1]), Encoder(match[2]), bool(match[3]))
        return {"small-unet": cls(Network.SMALL), "unext": cls(Network.UNEXT)}.get(name)

    @property
    def has_resnet(self) -> bool:
        return self.network in (Network.UNET, Network.UNET_PLUS_PLUS)

    @property
    def name(self) -> str:
        if self.has_resnet:
            return f"{self.network}-{self.encoder}{'-scse' * self.scse}"
        return "small-unet" if self.network is Network.SMALL else str(self.network)


class Preprocess(StrEnum):
    """A scale, then a channel order. ImageNet's figures stay in their order whatever it is."""

    IMAGENET_BGR = "imagenet-bgr"
    RAW_BGR = "raw-bgr"
    UNIT_BGR = "unit-bgr"
    IMAGENET_RGB = "imagenet-rgb"
    RAW_RGB = "raw-rgb"
    UNIT_RGB = "unit-rgb"

    @property
    def is_bgr(self) -> bool:
        return self.endswith("bgr")

    @property
    def mean(self) -> tuple[float, float, float]:
        return _IMAGENET_MEAN if self.startswith("imagenet") else (0.0, 0.0, 0.0)

    @property
    def deviation(self) -> tuple[float, float, float]:
        scale = 255.0 if self.startswith("unit") else 1.0
        return _IMAGENET_SD if self.startswith("imagenet") else (scale, scale, scale)

    @property
    def side(self) -> int:
        """The study's live script feeds 448 px, and its training 512."""
        return 448 if self is Preprocess.RAW_BGR else 512


class Output(StrEnum):
    """What a model from elsewhere gives. A softmax is over logits, with background first."""

    LOGITS = "logits"
    SOFTMAX = "softmax"
    PROBABILITIES = "probabilities"
