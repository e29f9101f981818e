"""The choices that make one training run."""

import os
from dataclasses import dataclass
from enum import StrEnum

from scopeline_models.networks.architecture import Architecture, Network, Preprocess

IMAGENET, RANDOM = "imagenet", "random"


class Task(StrEnum):
    SEGMENTATION = "segmentation"
    CLASSIFICATION = "classification"
    BOTH = "both"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`start` is "imagenet", "random" or a bundle. A bundle brings its own preprocessing and size.

    A `plain` run is the study's: cross-entropy alone, cosine decay, every picture once an epoch
    as it is, and a threshold of 0.5 with nothing fitted afterwards.
    With `merged`, all classes get one outline; None leaves that to the set.
    """

    architecture: Architecture | None = None
    task: Task = Task.SEGMENTATION
    merged: bool | None = None
    start: str | None = None
    preprocess: Preprocess = Preprocess.IMAGENET_RGB
    side: int | None = None
    epochs: int = 40
    seed: int = 0
    batch: int = 16
    learning_rate: float = 1.2e-3
    head_haste: float = 1.0  # The learning rate of the last layers, over that of the rest.
    weight_decay: float = 0.05
    plain: bool = False
    lesion_free_share: float = 0.22
    # A small set still needs enough steps an epoch for the default number of epochs to converge.
    fewest_steps_an_epoch: int = 12

    def steps_an_epoch(self, pictures: int) -> int:
        return max(pictures // self.batch, self.fewest_steps_an_epoch)


STUDY = Recipe(
    architecture=Architecture(Network.UNET),
    preprocess=Preprocess.IMAGENET_BGR,
    side=512,
    epochs=100,
    learning_rate=1e-3,
    weight_decay=1e-4,
    plain=True,
    fewest_steps_an_epoch=1,
)
STUDY_LAST_RATE = 1e-5
PRETRAINED_TRANSFORMER_RATE = 1e-4  # As in BM-BronchoLC; the usual one would undo its pretraining.


@dataclass(frozen=True)
class Hardware:
    """`devices` are the GPUs of each machine or, where there is none, processes on its CPU."""

    devices: int = 1
    machines: int = 1

    @property
    def processes(self) -> int:
        return self.devices * self.machines

    @property
    def local_rank(self) -> int:
        """Lightning runs the whole command again for each further device, and sets this."""
        return int(os.environ.get("LOCAL_RANK", 0)) if self.devices > 1 else 0

    @property
    def machine(self) -> int:
        return int(os.environ.get("NODE_RANK", 0)) if self.machines > 1 else 0

    @property
    def rank(self) -> int:
        """0 in the one process that reports and writes the bundle."""
        return self.machine * self.devices + self.local_rank
