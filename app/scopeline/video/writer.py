"""Writes pictures as H.264 in MP4."""

from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from scopeline.video import hardware
from scopeline.video.decoded import BT709
from scopeline_calibration.arrays import Picture, Size

_TIME_BASE = Fraction(1, 120_000)  # Divides evenly at 25, 29.97, 30, 50, 59.94 and 60 FPS.
_LIMITED_RANGE = 1
# B-frames would take a third longer, to save a tenth of the size.
_X264_OPTIONS = {"preset": "superfast", "crf": "19", "bf": "0"}


class VideoWriter:
    """The file gets its name only once it is whole.

    It takes the first picture's size, shrunk to fit `largest`. With `constant_rate`, pictures are
    repeated or dropped so that they fall on the rate's own beat. It uses NVIDIA's encoder where
    that opens, unless options for `x264` are given.
    """

    def __init__(
        self,
        path: Path,
        rate: Fraction,
        *,
        x264: dict[str, str] | None = None,
        largest: Size | None = None,
        constant_rate: bool = False,
    ) -> None:
        self._path, self._partial = path, path.with_name(f".{path.name}.partial")
        self._largest, self._constant_rate = largest, constant_rate
        self._tick = 1 / rate if constant_rate else _TIME_BASE
        path.parent.mkdir(parents=True, exist_ok=True)
        self._container = av.open(f"file:{self._partial}", "w", format="mp4")
        self._rate, self._x264 = rate, x264
        self._reformatter = VideoReformatter()
        self._last: av.VideoFrame | None = None
        self._last_stamp = -1

    def write(self, picture: Picture, time: float) -> None:
        """Add a BGR or BGRA picture, to be shown `time` seconds in."""
        stamp = round(time / self._tick)
        if self._constant_rate and stamp <= self._last_stamp:
            return
        image = self._converted(picture)
        while self._constant_rate and self._last_stamp + 1 < stamp:
            self._encode(self._last or image, self._last_stamp + 1)
        self._encode(image, max(stamp, self._last_stamp + 1))

    def _new_stream(self, size: np.ndarray) -> av.VideoStream:
        scale = min(*np.divide(self._largest or size, size), 1)
        width, height = (2 * np.ceil(np.rint(size * scale) / 2)).astype(int).tolist()
        name, options = "libx264", _X264_OPTIONS | (self._x264 or {})
        if self._x264 is None and hardware.opens_encoder((width, height)):
            name, options = "h264_nvenc", dict(hardware.NVENC_OPTIONS)
        stream = self._container.add_stream(name, self._rate, options, time_base=self._tick)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range, codec.thread_type = _LIMITED_RANGE, "FRAME"
        return stream

    def _converted(self, picture: Picture) -> av.VideoFrame:
        if self._last is None:
            self._stream = self._new_stream(np.array(picture.shape[1::-1]))
        codec = self._stream.codec_context
        layout = "bgra" if picture.shape[2] == 4 else "bgr24"
        return self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(picture, format=layout),
            width=codec.width,
            height=codec.height,
            format="yuv420p",
            dst_colorspace="ITU709",
            dst_color_range="MPEG",
        )

    def _encode(self, image: av.VideoFrame, stamp: int) -> None:
        image.time_base, image.pts = self._tick, stamp
        self._last, self._last_stamp = image, stamp
        self._container.mux(self._stream.encode(image))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        whole = kind is None and self._last_stamp >= 0
        try:
            with self._container:
                if whole:
                    self._container.mux(self._stream.encode())
            if whole:
                self._partial.replace(self._path)
        finally:
            self._partial.unlink(missing_ok=True)
