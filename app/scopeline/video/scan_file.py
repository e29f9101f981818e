"""An ultrasound scan on disk: a picture, a DICOM file, a video or a folder of frames."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import cv2

from scopeline.video.address import file_address
from scopeline.video.dicom_input import is_dicom
from scopeline.video.opening import LONGEST_SIDE
from scopeline.video.tape import open_source
from scopeline_calibration.arrays import Picture
from scopeline_models.datasets.images import IMAGE_SUFFIXES, read_image
from scopeline_models.errors import ScopelineError

MOST_FRAMES = 10_000
# Without its preamble, DICOM begins with a tag of group 2 or 8.
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")


class ScanFile:
    """`count` is None for as long as it is not known.

    A video's frames come with square pixels; `stretch` is by how much they were widened for that.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._address, self.dicom = path, file_address(path), None
        self.count: int | None = None
        if is_dicom(path) or _is_bare_dicom(path):
            from scopeline.video.dicom_pictures import DicomPictures

            self.dicom = DicomPictures(path)
        self.panes = self.dicom.panes if self.dicom else []
        self.stretch = 1.0
        self.pixel_aspect = self.dicom.pixel_aspect if self.dicom else 1.0

    def pictures(self) -> Generator[Picture]:
        with closing(self._pictures()) as pictures:
            for number, picture in enumerate(pictures, start=1):
                if max(number, self.count or 0) > MOST_FRAMES:
                    raise ScopelineError(f"{self.path} has over {MOST_FRAMES} frames; trim it.")
                if max(picture.shape) > LONGEST_SIDE:
                    raise ScopelineError(
                        f"{self.path} is over {LONGEST_SIDE} pixels a side; scale it down."
                    )
                yield picture

    def _pictures(self) -> Generator[Picture]:
        if self.dicom and not self.dicom.wraps_video:
            self.count = self.dicom.count
            yield from self.dicom.pictures()
        elif not self.dicom and self.path.is_file() and self.path.suffix.lower() in IMAGE_SUFFIXES:
            self.count = 1
            yield read_image(self.path)
        else:
            with open_source(self._address) as video, closing(video.frames()) as frames:
                self.count = video.frame_count
                for frame in (frame for frame in frames if not frame.damaged):
                    if self.dicom:  # Its regions count the stored pixels, whatever their shape.
                        yield cv2.resize(frame.picture(), self.dicom.size)
                    else:
                        self.stretch = float(frame.pixel_aspect)
                        yield frame.picture()


def _is_bare_dicom(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(2) in _FIRST_GROUPS
