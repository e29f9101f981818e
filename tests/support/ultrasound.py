"""A scanner's screen with a bladder of known size, as arrays and as DICOM files."""

from dataclasses import dataclass
from math import pi, radians

import cv2
import numpy as np
import pydicom
from pydicom import uid

from support.bundles import edit_manifest, write_bundle

NAME = "ROE Jane"
# Dark, and greenish so that a bundle of one convolution can outline it.
URINE = (10, 50, 10)
BANNER, RULER_X, RULER_TOP = 44, 615, 60


def oval(size, scale, middle, diameters, degrees=0.0):
    """A mask of the pixels whose centres lie inside. `middle` is in pixels, `diameters` in mm."""
    y, x = np.ogrid[: size[1], : size[0]]
    x, y = (x + 0.5 - middle[0]) * scale[0], (y + 0.5 - middle[1]) * scale[1]
    cos, sin = np.cos(radians(degrees)), np.sin(radians(degrees))
    along, across = (x * cos + y * sin) / diameters[0], (y * cos - x * sin) / diameters[1]
    return np.uint8(255) * (along**2 + across**2 <= 0.25)


def ellipsoid_ml(a, b, c):
    return pi / 6 * a * b * c / 1000


@dataclass(frozen=True)
class Scanner:
    """A convex probe's fan under a banner with a name, between a grey bar and a depth ruler."""

    scale: tuple[float, float] = (0.4, 0.4)
    size: tuple[int, int] = (640, 480)
    ruler: bool = True

    def fan(self):
        width, height = self.size
        y, x = np.ogrid[:height, :width]
        reach, angle = np.hypot(x - width / 2, y + 20), np.arctan2(x - width / 2, y + 20)
        return (
            (reach > 90)
            & (reach < height - 10)
            & (abs(angle) < 0.6)
            & (abs(x - width / 2) < 0.44 * width)
        )

    def mask(self, diameters, degrees=0.0, middle=None):
        middle = middle or (self.size[0] / 2 + 0.3, 0.56 * self.size[1])
        return oval(self.size, self.scale, middle, diameters, degrees) * self.fan()

    def screen(self, mask=None, *, urine=URINE, seed=0):
        speckle = np.random.default_rng(seed).rayleigh(60, self.size[::-1]).astype(np.float32)
        grey = np.clip(cv2.GaussianBlur(speckle, (0, 0), 1.2) + 15, 0, 255) * self.fan()
        picture = cv2.cvtColor(grey.astype(np.uint8), cv2.COLOR_GRAY2BGR)
        if mask is not None:
            picture[mask > 0] = urine
        picture[:BANNER] = (90, 60, 40)
        for text, origin in ((NAME, (150, 30)), ("DOB 1961", (8, 80)), ("MRN 4711", (8, 470))):
            cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3)
        picture[120:260, 6:18] = np.linspace(255, 0, 140)[:, None, None]
        for row in (
            np.arange(RULER_TOP, self.size[1] - 20, 10 / self.scale[1]) if self.ruler else ()
        ):
            picture[round(row) - 1 : round(row) + 1, RULER_X - 4 : RULER_X + 4] = 220
        return picture


def region(box, scale, *, form=1, kind=1, units=(3, 3)):
    """`box` has its last column and row, and `scale` is in mm."""
    item = pydicom.Dataset()
    item.RegionSpatialFormat, item.RegionDataType = form, kind
    for edge, place in zip(("MinX0", "MinY0", "MaxX1", "MaxY1"), box, strict=True):
        setattr(item, f"RegionLocation{edge}", place)
    item.PhysicalUnitsXDirection, item.PhysicalUnitsYDirection = units
    item.PhysicalDeltaX, item.PhysicalDeltaY = (side / 10 for side in scale)
    return item


def write_dicom(path, pictures, regions=(), *, grey=None, change=lambda dataset: None):
    """`pictures` are BGR. `grey` names a monochrome interpretation in place of RGB."""
    dataset = pydicom.Dataset()
    dataset.SOPClassUID, dataset.Modality = uid.UltrasoundMultiFrameImageStorage, "US"
    dataset.PatientName = NAME.replace(" ", "^")
    frames = np.array(pictures)[..., 0] if grey else np.array(pictures)[..., ::-1].copy()
    dataset.set_pixel_data(
        frames if len(frames) > 1 else frames[0], grey or "RGB", 8 * frames.itemsize
    )
    if regions:
        dataset.SequenceOfUltrasoundRegions = list(regions)
    change(dataset)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_bladder_bundle(folder, names=("bladder",)):
    classes = dict.fromkeys(names, ("#00ccff", (-0.1, 0.1, 0)))
    write_bundle(folder, classes, bias=-2)
    edit_manifest(folder, lambda fields: fields.update(format_version=2, modality="ultrasound"))
    return folder
