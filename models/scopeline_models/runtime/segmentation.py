"""What the segmenter says about one frame."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import contourpy
import cv2
import numpy as np
from numpy.typing import NDArray

from scopeline_calibration.arrays import Picture, Plane, Points, Size
from scopeline_calibration.field import Field
from scopeline_calibration.view import Observation, Sight
from scopeline_models.runtime.held import Held
from scopeline_models.runtime.manifest import TissueClass
from scopeline_models.runtime.motion import Motion, Move, Scene, in_pixels
from scopeline_models.runtime.regions import without_specks

ONLY_NAMES = "Captions only"
_OUTLINE_TOLERANCE = 0.05  # in the model's pixels


@dataclass(frozen=True, eq=False)
class Segmentation:
    """`probabilities` is `(classes, height, width)` at the model's size, spanning `field.box`.

    The model has `looked` only where `sight` is clear; not looking is not the same as finding
    nothing. `field` is None when there is no scope picture. `hidden` names classes switched off.
    `fibre_pitch` is in the frame's pixels, where a honeycomb was removed for the model.
    `misfit` says why the scope profile was not applied, if there is one.

    Where earlier frames have steadied the probabilities, `unsteadied` are the model's own.
    A mask is `unsure` when it is carried onto a frame in which its tissue cannot be made out.

    `frame_labels` has the model's probability that the frame shows each of its frame labels, and
    `captions` those to be shown, which are steadied in a video.
    """

    frame_size: Size
    field: Field | None
    probabilities: NDArray[np.float32]
    classes: tuple[TissueClass, ...]
    sight: Sight = Sight.CLEAR
    frozen: bool = False
    hidden: frozenset[str] = frozenset()
    held: tuple[Held, ...] = ()
    fibre_pitch: float | None = None
    scene: Scene | None = None
    unsteadied: NDArray[np.float32] | None = None
    unsure: bool = False
    misfit: str = ""
    frame_labels: Mapping[str, float] = dataclasses.field(default_factory=dict)
    captions: tuple[str, ...] = ()

    @classmethod
    def without_model(cls, picture: Picture, observation: Observation) -> Self:
        nothing, size = np.zeros((0, 1, 1), np.float32), (picture.shape[1], picture.shape[0])
        return cls(size, observation.field, nothing, (), observation.sight, observation.frozen)

    @property
    def looked(self) -> bool:
        outlines = any(tissue.name not in self.hidden for tissue in self.classes)
        return self.sight is Sight.CLEAR and (outlines or self.only_names)

    @property
    def in_view(self) -> tuple[str, ...] | None:
        """The `captions`, or None where no frame label has been judged."""
        return self.captions if self.frame_labels and self.sight is Sight.CLEAR else None

    @property
    def only_names(self) -> bool:
        """Whether the model has frame labels and draws no outlines."""
        return bool(self.frame_labels) and not self.classes

    def shown_with(self, classes: tuple[TissueClass, ...], hidden: frozenset[str]) -> Self:
        """The same probabilities under other thresholds and switches."""
        same = (classes, hidden) == (self.classes, self.hidden)
        return self if same else replace(self, classes=classes, hidden=hidden)

    def move_to(self, picture: Picture, guess: Move | None = None) -> Move | None:
        """How the outlined tissue has moved by a later frame; None if that shows another scene.

        `guess` is the answer for the frame before that one.
        """
        if not (self.scene and self.field and self.found):
            return Move()
        later = Scene(picture, self.field, self.fibre_pitch)
        motion = Motion(self.scene, later, (guess or Move()).similarity)
        if motion.lost:
            return None
        outlined = np.any([self._above(n) for n, r in enumerate(self.regions) if r is not None], 0)
        return Move(motion.similarity(outlined.view(np.uint8)), motion.cut or motion.veiled)

    def carried(self, move: Move, later: float) -> Self:
        """As it is to be shown `later` seconds on: moved, and without what is held too long."""
        if self.field is None or (move == Move() and all(held.lasts(later) for held in self.held)):
            return self
        planes, kept = self.probabilities.copy(), []
        size = planes.shape[2], planes.shape[1]
        matrix = in_pixels(move.similarity, size)
        for held in self.held:
            region = held.region(self._above(held.tissue))
            if not held.lasts(later):
                planes[held.tissue][region] = 0
            elif (
                landed := cv2.warpAffine(region.view(np.uint8), matrix, size)
                & self.field.mask(size)
            ).any():
                kept.append(Held.of(held.tissue, landed, held.age))
        moved = np.array([cv2.warpAffine(plane, matrix, size) for plane in planes], np.float32)
        np.minimum(moved, self.field.coverage(size), out=moved)
        return replace(
            self,
            probabilities=moved,
            held=tuple(kept),
            unsure=move.unsure,
            scene=None,
            unsteadied=None,
        )

    def is_held(self, index: int, curve: Points) -> bool:
        """Whether this curve of a class's `outlines` is round something that the frame lacks."""
        if self.unsure or self.field is None or not self.held:
            return self.unsure
        scale = np.divide(self.probabilities.shape[:0:-1], self.field.box.size)
        # A curve runs between the centres of a pixel inside and one outside.
        x, y = np.floor((curve[0] - self.field.box[:2]) * scale - 0.5).astype(int).tolist()
        beside = np.s_[max(y, 0) : y + 2, max(x, 0) : x + 2]
        return any(
            h.region(self._above(index))[beside].any() for h in self.held if h.tissue == index
        )

    @cached_property
    def found(self) -> tuple[str, ...]:
        """Names of the classes that have a region."""
        pairs = zip(self.classes, self.regions, strict=True)
        return tuple(tissue.name for tissue, region in pairs if region is not None)

    @property
    def why_empty(self) -> str:
        """What a class without a region means in this frame."""
        if self.sight is not Sight.CLEAR:
            return "view obscured" if self.sight.obscured else "no scope picture"
        return "picture frozen" if self.frozen else "nothing found"

    @property
    def summary(self) -> str:
        if self.found:
            return f"Outlined: {', '.join(self.found)}"
        if self.only_names and self.looked and not self.frozen:
            return ONLY_NAMES
        return self.why_empty.capitalize() if self.looked else f"Not looking: {self.why_empty}"

    @cached_property
    def labels(self) -> Plane:
        """uint8 at the frame's size: 0 is background, 1 the first class. The earlier class wins."""
        labels = np.zeros(self.frame_size[::-1], np.uint8)
        for index in reversed(range(len(self.classes))):
            if self.field and (inside := self._mask_in_box(index)) is not None:
                np.copyto(labels[self.field.box.slices], index + 1, where=inside)
        return labels

    def mask(self, index: int) -> Plane:
        """One class at the frame's size, as booleans, whatever other classes cover."""
        return self._in_frame(self._mask_in_box(index), bool)

    def probability(self, index: int) -> Plane:
        """One class's probabilities at the frame's size; 0 outside the field."""
        size = self.field.box.size if self.field else None
        inside = size and cv2.resize(self.probabilities[index], size)
        return self._in_frame(inside, np.float32)

    @cached_property
    def outlines(self) -> tuple[list[Points], ...]:
        """For each class, closed curves in frame pixels around its regions and their holes."""
        pairs = zip(self.classes, self.regions, strict=True)
        return tuple(self._trace(region, tissue.threshold) for tissue, region in pairs)

    @cached_property
    def regions(self) -> list[Plane | None]:
        """Each class's probabilities without its specks; None if nothing of it is shown."""
        pairs = zip(self.classes, self.probabilities, strict=True)
        return [
            None
            if tissue.name in self.hidden
            else without_specks(plane, tissue.threshold, tissue.min_area)
            for tissue, plane in pairs
        ]

    def _above(self, index: int) -> Plane:
        return self.probabilities[index] > self.classes[index].threshold

    def _mask_in_box(self, index: int) -> Plane | None:
        if self.field is None or (region := self.regions[index]) is None:
            return None
        size = self.field.box.size
        above = cv2.resize(region, size) > self.classes[index].threshold
        return (above.view(np.uint8) & self.field.mask(size)).view(bool)

    def _in_frame(self, inside: Plane | None, kind: type) -> Plane:
        whole: Plane = np.zeros(self.frame_size[::-1], kind)
        if self.field and inside is not None:
            whole[self.field.box.slices] = inside
        return whole

    def _trace(self, region: Plane | None, threshold: float) -> list[Points]:
        if region is None or self.field is None:
            return []
        left, top, width, height = cv2.boundingRect((region > threshold).view(np.uint8))
        # A border of zeros closes the curves that reach the edge.
        padded = cv2.copyMakeBorder(region, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        window = padded[top : top + height + 2, left : left + width + 2]
        curves = _contours(window).lines(threshold)
        scale = np.divide(self.field.box.size, region.shape[::-1])
        origin = self.field.box[:2] + scale * (left - 0.5, top - 0.5)
        simplified = (
            cv2.approxPolyDP(np.asarray(curve, np.float32), _OUTLINE_TOLERANCE, closed=True)
            for curve in curves
        )
        return [origin + scale * curve.reshape(-1, 2) for curve in simplified]


def _contours(plane: Plane) -> contourpy.ContourGenerator:
    # `contour_generator` spends ten times as long on checking its input as on tracing it.
    grid: Plane = np.indices(plane.shape, np.float64)
    return contourpy.SerialContourGenerator(
        grid[1],
        grid[0],
        plane.astype(np.float64),
        None,  # type: ignore[arg-type]
        corner_mask=False,
        line_type=contourpy.LineType.Separate,
        fill_type=contourpy.FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=contourpy.ZInterp.Linear,
    )
