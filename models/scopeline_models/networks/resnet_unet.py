"""U-Net and U-Net++ on a ResNet, as segmentation-models-pytorch builds and names them."""

import segmentation_models_pytorch as smp
import timm
from torch import Tensor

from scopeline_models.networks.architecture import Architecture, Network
from scopeline_models.networks.base import EncoderDecoder


class ResNetUNet(EncoderDecoder):
    def __init__(self, architecture: Architecture, *, classes: int, pretrained: bool) -> None:
        super().__init__()
        kind = smp.Unet if architecture.network is Network.UNET else smp.UnetPlusPlus
        parts = kind(
            str(architecture.encoder),
            encoder_weights=None,
            decoder_attention_type="scse" if architecture.scse else None,
            classes=classes,
        )
        self.encoder, self.decoder = parts.encoder, parts.decoder
        self.segmentation_head = parts.segmentation_head
        self.deepest_channels = self.encoder.out_channels[-1]
        if pretrained:
            name = f"{architecture.encoder}.a1_in1k"
            weights = timm.create_model(name, pretrained=True, num_classes=0).state_dict()
            self.encoder.load_state_dict(weights)

    def encode(self, pictures: Tensor) -> list[Tensor]:
        return self.encoder(pictures)

    def decode(self, features: list[Tensor]) -> Tensor:
        return self.segmentation_head(self.decoder(features))
