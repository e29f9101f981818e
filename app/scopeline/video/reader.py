"""Decodes a file, camera, stream or pipe."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from functools import cached_property
from typing import Any

import av

from scopeline.video.address import Address, Kind
from scopeline.video.clock import PacketClock
from scopeline.video.decoded import Decoded
from scopeline.video.deinterlace import Deinterlacer
from scopeline.video.opening import open_video
from scopeline.video.source import Source
from scopeline.video.takes import PacketCopier, Tap, Uncompressed
from scopeline_models.allocator import reuse_freed_memory
from scopeline_models.errors import ScopelineError
from scopeline_models.parallel import spare_cores

_DEFAULT_RATE, _HIGHEST_RATE = Fraction(25), 500
_MOST_BAD_READS = 50
# These hold no presentation times, and FFmpeg's guesses at them are out of order.
_DECODE_ORDER_FORMATS = {"avi", "asf"}
# These may be spliced from pieces with clocks of their own. In other files a leap is a real gap.
_SPLICED_FORMATS = {"mpeg", "mpegts"}
_SPLICE_LEAP_S, _LIVE_LEAP_S = 10.0, 2.0


class VideoReader(Source):
    def __init__(self, address: Address, *, unfinished: bool = False) -> None:
        self.address, self._unfinished = address, unfinished
        self._threads_ahead = 0
        reuse_freed_memory()
        self._open()
        stream = self._stream
        # Uneven timestamps can make FFmpeg take their resolution for the rate.
        rates = (_fraction(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate)
        self.rate = next((rate for rate in rates if rate <= _HIGHEST_RATE), _DEFAULT_RATE)
        self.frame_count = stream.frames or None
        codec = stream.codec_context
        self.pixel_format = (codec.pix_fmt or "") if codec.name == "rawvideo" else codec.name
        self._first_size = codec.width, codec.height
        self._first_aspect = _fraction(stream.sample_aspect_ratio or 1)
        self._tick = float(stream.time_base or 0)
        known = address.file and stream.start_time is not None
        self._zero = (stream.start_time or 0) * self._tick if known else None

    def close(self) -> None:
        self._container.close()

    def read_ahead(self, *, cores_kept: int = 2) -> None:
        # A frame then comes some packets later: too late to be timed by them, or if they break off.
        timed_by_packets = self._container.format.name in _DECODE_ORDER_FORMATS
        if self.address.file and not (timed_by_packets or self._unfinished):
            self._reopen(threads_ahead=spare_cores(kept=cores_kept))

    @cached_property
    def duration(self) -> float:
        if self._stream.duration:
            return self._stream.duration * self._tick
        if self._container.duration and not self._unfinished:
            return self._container.duration / av.time_base
        # Reading the packets also builds the index that such a file lacks.
        end, clock = 0.0, self._new_clock(0.0)
        self._rewind((self._container.duration or 0) / av.time_base)
        with suppress(av.FFmpegError):
            for packet in self._packets():
                if packet.size:
                    clock.restamp(packet, 0.0, reordered=self._stream.codec_context.has_b_frames)
                    end = max(end, (packet.pts or 0) * self._tick + float(1 / self.rate))
        return end

    def frames(
        self,
        start: float = 0.0,
        *,
        origin: float = 0.0,
        tap: Tap | None = None,
    ) -> Generator[Decoded]:
        back = 0.0
        while True:
            from_the_top = self._rewind(start - back)
            frames = self._decode(origin, tap, await_keyframe=not from_the_top)
            first = next(frames, None)
            # Without an index, as in MPEG-TS, a seek can land past the keyframe that it needs.
            if from_the_top or (first and first.time <= origin + start + 1e-4):
                break
            back = max(2 * back, 0.5)
        if first is None:
            raise ScopelineError(f"{self.address.label} holds no picture that can be decoded.")
        yield first
        yield from self._until_damage(frames, first, origin) if self._threads_ahead else frames

    def _until_damage(
        self, frames: Generator[Decoded], last: Decoded, origin: float
    ) -> Generator[Decoded]:
        """Reading ahead loses sound frames with a damaged one, so go on from there without it."""
        with closing(frames), suppress(ScopelineError):
            for decoded in frames:
                if decoded.damaged:
                    break
                yield (last := decoded)
            else:
                if not self._damaged:
                    return
        self._reopen(threads_ahead=0)
        with closing(self.frames(last.time - origin, origin=origin)) as again:
            yield from (decoded for decoded in again if decoded.time > last.time + 1e-4)

    def _reopen(self, *, threads_ahead: int) -> None:
        self._threads_ahead = threads_ahead
        self.close()
        self._open()

    def _open(self) -> None:
        self._container, self._stream = open_video(
            self.address, unfinished=self._unfinished, threads_ahead=self._threads_ahead
        )
        self._untouched, self._damaged = True, False

    def _rewind(self, moment: float) -> bool:
        """Go to about `moment`, or else to the very beginning. Returns whether it is the latter."""
        untouched, self._untouched = self._untouched, False
        if moment > 0 and self._zero is not None:
            with suppress(av.FFmpegError):
                self._container.seek(round((moment + self._zero) / self._tick), stream=self._stream)
                return False
        elif untouched:
            return True
        self.close()
        self._open()
        self._untouched = False
        return True

    def _new_clock(self, origin: float) -> PacketClock:
        splice = _SPLICE_LEAP_S if self._container.format.name in _SPLICED_FORMATS else None
        leap = splice if self.address.file else _LIVE_LEAP_S
        return PacketClock(float(1 / self.rate), zero=self._zero, origin=origin, leap=leap)

    def _packets(self) -> Iterator[av.Packet]:
        bad_reads = 0
        while True:
            try:
                packets = self._container.demux(self._stream)
                for packet in map(_owned, packets) if self.address.kind is Kind.CAMERA else packets:
                    bad_reads = 0
                    # A camera's damaged buffer comes as an empty packet, which ends a decoder.
                    if packet.size or packet.pts is None:
                        yield packet
                return
            except av.InvalidDataError:
                bad_reads, self._damaged = bad_reads + 1, True
                if bad_reads > _MOST_BAD_READS:
                    raise

    def _decode(
        self, origin: float, tap: Tap | None, *, await_keyframe: bool
    ) -> Generator[Decoded]:
        clock, deinterlacer = self._new_clock(origin), Deinterlacer()
        copier = PacketCopier.of(self._stream) if tap else None
        last: Decoded | None = None
        try:
            for packet in self._packets():
                read_at = time.perf_counter()
                if await_keyframe := await_keyframe and not packet.is_keyframe:
                    continue
                if packet.size:
                    clock.restamp(
                        packet, read_at, reordered=self._stream.codec_context.has_b_frames
                    )
                    if tap and copier:
                        tap(copier.copy(packet))
                for image in self._images(packet):
                    last = Decoded(
                        deinterlacer.progressive(image),
                        self._time(image, last, origin),
                        (image.duration or 0) * self._tick or float(1 / self.rate),
                        read_at,
                        self._pixel_aspect(image),
                        round(image.rotation / 90) % 4,
                        # A recording may well begin between keyframes.
                        damaged=last is not None and (self._damaged or image.is_corrupt),
                    )
                    self._damaged = False
                    try:
                        yield last
                    finally:
                        if tap and not copier:  # Only now has the caller finished with the frame.
                            tap(Uncompressed(last, self.rate))
        except av.FFmpegError as error:
            label = self.address.label
            if self.address.file is None:
                cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
                raise ScopelineError(f"{label} stopped ({cause}); reconnect it.") from None
            if not self._unfinished:
                moment = last.time - origin if last else 0
                raise ScopelineError(
                    f"{label} is damaged {moment:.1f} s in; copy or export the recording again."
                ) from None

    def _images(self, packet: av.Packet) -> list[av.VideoFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self._damaged = True
            return []

    def _time(self, image: av.VideoFrame, last: Decoded | None, origin: float) -> float:
        stamp, held_back = image.pts, 0
        if self._container.format.name in _DECODE_ORDER_FORMATS:
            stamp, held_back = image.dts, self._stream.codec_context.reorder_depth
        moment = None if stamp is None else stamp * self._tick - float(held_back / self.rate)
        if last is None:
            return origin if moment is None else max(moment, origin)
        return last.time + last.duration if moment is None or moment <= last.time else moment

    def _pixel_aspect(self, image: av.VideoFrame) -> Fraction:
        # The container's word is final, but only for the size that it describes.
        if (image.width, image.height) == self._first_size:
            return self._first_aspect
        return _fraction(self._stream.codec_context.sample_aspect_ratio or 1)


def _owned(packet: av.Packet) -> av.Packet:
    """A camera's packet is the driver's own buffer, which is unmapped when the camera closes."""
    if not packet.size:
        return packet
    copy: av.Packet = av.Packet(packet.size)
    copy.update(packet)
    copy.stream, copy.time_base = packet.stream, packet.time_base
    copy.pts, copy.dts, copy.is_keyframe = packet.pts, packet.dts, packet.is_keyframe
    return copy


def _fraction(rational: Any) -> Fraction:
    return Fraction(rational.numerator, rational.denominator)
