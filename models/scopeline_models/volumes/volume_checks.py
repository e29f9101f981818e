"""What a volume's header must say, whatever its format."""

from collections.abc import Iterable
from math import isfinite, prod
from pathlib import Path

import numpy as np

from scopeline_models.errors import ScopelineError

CONVERT_AGAIN = "convert it again from the scanner's files"
_MOST_VOXELS = 2**30


class DamagedError(ScopelineError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is cut short or damaged; copy or export it again.")


def check_size(size: tuple[int, ...], what: Path | str) -> None:
    if prod(size) > _MOST_VOXELS:
        raise ScopelineError(
            f"{what} has {' × '.join(map(str, size))} voxels, over the limit of "
            f"{_MOST_VOXELS:,}; crop it."
        )


def check_shape(size: tuple[int, ...], path: Path) -> None:
    if min(size, default=0) < 1:
        raise DamagedError(path)
    if len(size) < 3:
        raise ScopelineError(f"{path} is a single picture; give a 3D scan.")
    if (volumes := prod(size[3:])) > 1:
        raise ScopelineError(f"{path} is 4D, with {volumes} volumes; save one of them alone.")
    check_size(size, path)


def check_square(cosines: np.ndarray, path: Path) -> None:
    if not np.abs(cosines.T @ cosines - np.eye(3)).max() < 1e-3:
        raise ScopelineError(
            f"{path} has a sheared grid, as with a gantry tilt; resample it to a square one."
        )


def are_lengths(spacing: Iterable[float]) -> bool:
    return all(isfinite(step) and step != 0 for step in spacing)


def check_placed(path: Path, *, spaced: bool, oriented: bool) -> None:
    if not spaced:
        raise ScopelineError(f"{path} has no voxel spacing, so sizes are unknown; {CONVERT_AGAIN}.")
    if not oriented:
        raise ScopelineError(
            f"{path} has no orientation, so left and right are unknown; {CONVERT_AGAIN}."
        )
