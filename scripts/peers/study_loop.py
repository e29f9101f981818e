"""The study's way: a ResNet-34 U-Net at 512 px in eager PyTorch. Its weights do not affect time."""

from collections.abc import Callable

import cv2
import numpy as np
import segmentation_models_pytorch as smp
import torch


def outliner() -> Callable[[np.ndarray], np.ndarray]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = smp.Unet("resnet34", encoder_weights=None, classes=1).to(device).eval()
    # Random weights would speckle the mask, and cost time that trained ones do not.
    torch.nn.init.constant_(network.segmentation_head[0].bias, -100)

    @torch.inference_mode()
    def outline(frame: np.ndarray) -> np.ndarray:
        small = torch.from_numpy(cv2.resize(frame, (512, 512))).to(device)
        logits = network(small.permute(2, 0, 1)[None].float() / 255)[0, 0].cpu().numpy()
        mask = cv2.resize((logits > 0).view(np.uint8), frame.shape[1::-1])
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return cv2.drawContours(frame, contours, -1, (0, 255, 0), 2)

    return outline
