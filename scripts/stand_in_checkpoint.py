"""Trains a ResNet-34 U-Net and saves it as the study's authors did: a bare state_dict for BGR.

It stands in for their checkpoints when measuring `import` and `distil`:

    python scripts/stand_in_checkpoint.py DATA/lesions/kvasir-seg/train teacher.pth
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from scopeline_calibration.field import find_field
from scopeline_models.datasets.images import read_image
from scopeline_models.networks.architecture import Architecture, Network, Preprocess
from scopeline_models.networks.build import build_network
from scopeline_models.networks.deployed import normalise
from scopeline_models.runtime.prepare import prepare
from scopeline_models.training.augment import augment
from scopeline_models.training.fit import reuse_freed_memory

BATCH = 8


def read_crops(folder: Path, side: int) -> list[tuple[np.ndarray, np.ndarray]]:
    crops = []
    for path in sorted((folder / "images").iterdir()):
        picture, mask = read_image(path), read_image(folder / "masks" / f"{path.stem}.png")
        if field := find_field(picture):
            mask = cv2.resize(mask[field.box.slices][..., 0], (side, side))
            planes = (mask[None] > 127) * np.uint8(255)
            crops.append((prepare(picture, field, (side, side)), planes))
    return crops


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--side", type=int, default=192)
    parser.add_argument("--steps", type=int, default=1200)
    options = parser.parse_args()

    reuse_freed_memory()
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    crops = read_crops(options.folder, options.side * 5 // 4)
    network = build_network(Architecture(Network.UNET), classes=1, pretrained=True)
    network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1.2e-3, options.steps, pct_start=0.08)
    for step in range(1, options.steps + 1):
        batch = [augment(*crops[n], options.side, rng) for n in rng.choice(len(crops), BATCH)]
        frames, truth = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        logits, truth = network(normalise(frames, Preprocess.IMAGENET_BGR))[:, 0], truth[:, 0] / 255
        found, area = logits.sigmoid(), truth.sum((1, 2))
        dice = 2 * (found * truth).sum((1, 2)) / (found.sum((1, 2)) + area + 1)
        overlap = dice[area > 0].sum() / (area > 0).sum().clamp(min=1)
        optimiser.zero_grad()
        (functional.binary_cross_entropy_with_logits(logits, truth) + 1 - overlap).backward()
        optimiser.step()
        schedule.step()
        print(f"step {step} of {options.steps}: Dice {overlap.item():.3f}", flush=True)
    torch.save(network.state_dict(), options.out)


if __name__ == "__main__":
    main()
