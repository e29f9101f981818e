"""Makes any of the networks. Each maps normalised `(N, 3, H, W)` to one logit a class."""

import timm
from torch import nn

from scopeline_models.errors import ScopelineError
from scopeline_models.networks.architecture import Architecture, Network
from scopeline_models.networks.small_unet import ENCODER, SmallUNet
from scopeline_models.networks.unext import UNeXt


def build_network(architecture: Architecture, *, classes: int, pretrained: bool) -> nn.Module:
    """A `pretrained` encoder is downloaded from Hugging Face the first time."""
    weights = f"{architecture.encoder}.a1_in1k" if architecture.has_resnet else ENCODER
    try:
        if architecture.has_resnet:
            return _resnet_unet(architecture, classes, weights if pretrained else None)
        if architecture.network is Network.UNEXT:
            return UNeXt(classes=classes)
        return SmallUNet(classes=classes, pretrained=pretrained)
    except OSError:
        raise ScopelineError(
            f"The pretrained encoder timm/{weights} could not be downloaded; connect to the "
            "internet once, or pass --start random."
        ) from None


def _resnet_unet(architecture: Architecture, classes: int, weights: str | None) -> nn.Module:
    import segmentation_models_pytorch as smp  # The other networks train without it.

    kind = smp.Unet if architecture.network is Network.UNET else smp.UnetPlusPlus
    network = kind(
        str(architecture.encoder),
        encoder_weights=None,
        decoder_attention_type="scse" if architecture.scse else None,
        classes=classes,
    )
    if weights:
        encoder = timm.create_model(weights, pretrained=True, num_classes=0)
        network.encoder.load_state_dict(encoder.state_dict())
    return network
