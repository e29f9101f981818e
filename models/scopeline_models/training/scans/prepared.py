"""Labelled scans on the model's grid, kept on disk so that a set of any size fits in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scopeline_models.runtime.bundle import checksum
from scopeline_models.runtime.scan_manifest import Plane
from scopeline_models.training.scans.recipe import ScanRecipe
from scopeline_models.volumes.grids import Grid
from scopeline_models.volumes.outlining.channels import PET, make_channels, truth_of
from scopeline_models.volumes.outlining.model import ScanModel
from scopeline_models.volumes.scoring.split import Member
from scopeline_models.volumes.subject import Entry

_MOST_POINTS = 2000


@dataclass(frozen=True)
class Prepared:
    """`file` holds `(layers, z, y, x)`: the channels, the classes' truth, then the `stand_ins`.

    Those are the channels, by index, made again from an organ model's outlines. `points` are some
    voxels of each class that the scan shows.
    """

    member: Member
    file: Path
    digest: str
    plane: Plane
    shape: tuple[int, ...]
    has_pet: bool
    points: Sequence[NDArray[np.intp]]
    stand_ins: Sequence[int]
    warnings: Sequence[str]


def prepare(
    entry: Entry, recipe: ScanRecipe, channels: Sequence[str], organs: ScanModel | None, file: Path
) -> Prepared:
    """An absent PET is stored as zeros."""
    subject = entry.read()
    slices = Plane.AXIAL if recipe.slice_wise else None
    grid = Grid.over(subject.image, recipe.spacing_mm, slices=slices)
    truth = [grid.sample(truth_of(subject, name)) for name in recipe.classes]
    automatic = organs.outline(subject).masks if organs else {}
    subject = replace(subject, structures={**automatic, **subject.structures})
    made = make_channels(subject, channels, grid)
    remade = [name for name in channels if name.rpartition("_")[0] in automatic]
    stand_ins = (
        make_channels(replace(subject, structures=automatic), remade, grid) if remade else {}
    )
    layers = [*(made.get(name, 0 * truth[0]) for name in channels), *truth, *stand_ins.values()]
    np.save(file, np.array(layers, np.float16))
    inside = [np.argwhere(shares > 0.5) for shares in truth]
    return Prepared(
        Member.of(entry, subject),
        file,
        checksum(file),
        grid.plane,
        truth[0].shape,
        PET in made,
        [points[:: len(points) // _MOST_POINTS + 1].copy() for points in inside if len(points)],
        [channels.index(name) for name in remade],
        [f"{entry.name}: {warning}" for warning in subject.warnings],
    )
