"""A file's first frames at another size, or raw as a capture card gives them."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from itertools import count, islice
from pathlib import Path
from time import perf_counter

import av

from scopeline.video.decoded import Decoded
from scopeline.video.source import Source
from scopeline.video.takes import Tap, Uncompressed
from scopeline.video.writer import VideoWriter
from scopeline_calibration.arrays import Size

_MOST_FRAMES, _MOST_BYTES = 250, 400e6


class RawFrames(Source):
    """YUYV in memory, played forward and back for ever, so that there is no cut."""

    frame_count, pixel_format = None, "yuyv422"

    def __init__(self, source: Source, size: Size | None, rate: Fraction | None) -> None:
        self.rate, self.held_bytes = rate or source.rate, 0
        self._frames: list[Decoded] = []
        with closing(source.frames()) as frames:
            for decoded in islice(frames, _MOST_FRAMES):
                image = _resized(decoded, size).reformat(
                    format=self.pixel_format, dst_colorspace="ITU709", dst_color_range="MPEG"
                )
                self._frames.append(Decoded(image, 0.0, float(1 / self.rate), 0.0))
                self.held_bytes += image.planes[0].buffer_size
                if self.held_bytes > _MOST_BYTES:
                    break
        self._frames += self._frames[-2:0:-1]

    @property
    def duration(self) -> float:
        return float(len(self._frames) / self.rate)

    def frames(
        self, start: float = 0.0, *, origin: float = 0.0, tap: Tap | None = None
    ) -> Generator[Decoded]:
        for number in count():
            held, read_at = self._frames[number % len(self._frames)], perf_counter()
            # A card's frame is copied out of its driver's buffer too.
            image = av.VideoFrame.from_ndarray(held.image.to_ndarray(), self.pixel_format)
            image.colorspace = held.image.colorspace
            time = origin + float(number / self.rate)
            yield (decoded := replace(held, image=image, time=time, read_at=read_at))
            if tap:
                tap(Uncompressed(decoded, self.rate))

    def close(self) -> None:
        self._frames = []


def write_resized(source: Source, size: Size | None, rate: Fraction | None, path: Path) -> None:
    """With x264 on any machine, and without B-frames, like a video processor's stream."""
    rate = rate or source.rate
    with closing(source.frames()) as frames, VideoWriter(path, rate, x264={}) as video:
        for number, decoded in enumerate(islice(frames, _MOST_FRAMES)):
            video.write(_resized(decoded, size).to_ndarray(), float(number / rate))


def _resized(decoded: Decoded, size: Size | None) -> av.VideoFrame:
    image = av.VideoFrame.from_numpy_buffer(decoded.picture(), format="bgra")
    width, height = size or (image.width, image.height)
    return image.reformat(width + width % 2, height + height % 2)
