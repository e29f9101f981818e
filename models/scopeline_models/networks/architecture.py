"""Which network, and how its input is scaled. Loads without torch."""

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
    ESFPNET = "esfpnet"
    FCN_8S = "fcn8s"

    @property
    def encoders(self) -> list["Encoder"]:
        """Those that it can be built on, the usual one first. None if it has its own."""
        if self is Network.ESFPNET:
            return [encoder for encoder in Encoder if encoder.startswith("mit")]
        resnets = [Encoder.RESNET34, Encoder.RESNET18, Encoder.RESNET50]
        return resnets if self in (Network.UNET, Network.UNET_PLUS_PLUS) else []


class Encoder(StrEnum):
    RESNET18 = "resnet18"
    RESNET34 = "resnet34"
    RESNET50 = "resnet50"
    MIT_B0 = "mit-b0"
    MIT_B1 = "mit-b1"
    MIT_B2 = "mit-b2"
    MIT_B3 = "mit-b3"
    MIT_B4 = "mit-b4"
    MIT_B5 = "mit-b5"


@dataclass(frozen=True)
class Architecture:
    """Without an `encoder`, a network gets its usual one. `scse` attention is for the U-Nets."""

    network: Network = Network.SMALL
    encoder: Encoder | None = None
    scse: bool = False

    def __post_init__(self) -> None:
        if self.encoder is None and self.network.encoders:
            object.__setattr__(self, "encoder", self.network.encoders[0])

    @classmethod
    def named(cls, name: str) -> Self | None:
        every = (
            cls(network, encoder, scse)
            for network in Network
            for encoder in (None, *network.encoders)
            for scse in (False, True)
        )
        return next((architecture for architecture in every if architecture.name == name), None)

    @property
    def name(self) -> str:
        if self.encoder:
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
