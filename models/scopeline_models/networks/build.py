"""Makes any of the networks. Each maps normalised `(N, 3, H, W)` to one logit a class."""

from collections.abc import Iterator
from contextlib import contextmanager

from scopeline_models.errors import ScopelineError
from scopeline_models.networks.architecture import Architecture, Network
from scopeline_models.networks.base import EncoderDecoder
from scopeline_models.networks.fcn import Fcn8s
from scopeline_models.networks.small_unet import SmallUNet
from scopeline_models.networks.unext import UNeXt


def build_network(architecture: Architecture, *, classes: int, pretrained: bool) -> EncoderDecoder:
    """A `pretrained` encoder is downloaded from Hugging Face the first time."""
    with downloading(architecture.name):
        return _built(architecture, classes, pretrained)


@contextmanager
def downloading(network: str) -> Iterator[None]:
    try:
        yield
    except OSError:
        raise ScopelineError(
            f"The pretrained encoder of {network} could not be downloaded; connect to "
            "the internet once, or pass --start random."
        ) from None


def _built(architecture: Architecture, classes: int, pretrained: bool) -> EncoderDecoder:
    # The late imports let the other networks train without segmentation-models-pytorch.
    match architecture.network:
        case Network.SMALL:
            return SmallUNet(classes=classes, pretrained=pretrained)
        case Network.UNEXT:
            return UNeXt(classes=classes)
        case Network.FCN_8S:
            return Fcn8s(classes=classes)
        case Network.ESFPNET:
            from scopeline_models.networks.esfpnet import ESFPNet

            assert architecture.encoder
            return ESFPNet(architecture.encoder, classes=classes, pretrained=pretrained)
        case Network.UNET | Network.UNET_PLUS_PLUS:
            from scopeline_models.networks.resnet_unet import ResNetUNet

            return ResNetUNet(architecture, classes=classes, pretrained=pretrained)
