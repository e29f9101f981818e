"""Opens an address with FFmpeg, and says in one line why it cannot."""

from contextlib import suppress

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from scopeline.video import hardware
from scopeline.video.address import Address, Kind
from scopeline.video.completeness import is_cut_short
from scopeline.video.dicom_input import is_dicom, wrapped_video
from scopeline_models.errors import ScopelineError

LONGEST_SIDE = 8192
OPEN_TIMEOUT_S, READ_TIMEOUT_S = 10.0, 2.0
# FFmpeg will play a text file as a video of its letters.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}


def open_video(
    address: Address, *, unfinished: bool, threads_ahead: int = 0
) -> tuple[InputContainer, av.VideoStream]:
    """A file that holds less than it promises is refused, unless it may be `unfinished`.

    With `threads_ahead`, a GPU or so many threads may decode several frames at once.
    """
    if threads_ahead and (gpu := hardware.decoder()):
        with suppress(ScopelineError, RuntimeError):
            return _open(address, unfinished, gpu)
    container, stream = _open(address, unfinished, None)
    if threads_ahead > 1:
        codec = stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", threads_ahead + 1
    return container, stream


def _open(
    address: Address, unfinished: bool, gpu: HWAccel | None
) -> tuple[InputContainer, av.VideoStream]:
    wrapped = wrapped_video(address.file) if address.file and is_dicom(address.file) else None
    try:
        container = av.open(
            wrapped or address.target,
            "r",
            format=address.format,
            hwaccel=gpu,
            container_options=address.options,
            timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S) if address.kind is Kind.STREAM else None,
        )
    except (av.FFmpegError, OSError) as error:
        # Only `strerror` is used, because the full text repeats a URL's password.
        raise _unreadable(address, error) from None
    try:
        stream = _video_stream(address, container)
        checked = None if unfinished or wrapped else address.file
        if checked and is_cut_short(checked, container, stream):
            raise ScopelineError(f"{checked} was cut short; copy or export the recording again.")
    except ScopelineError:
        container.close()
        raise
    return container, stream


def _unreadable(address: Address, error: av.FFmpegError | OSError) -> ScopelineError:
    if address.file is None:
        cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
        remedy = "check that it is connected, sends video, and is not in use"
        return ScopelineError(f"Cannot open {address.label} ({cause}); {remedy}.")
    if isinstance(error, PermissionError):
        return ScopelineError(f"{address.label} may not be read; check its permissions.")
    return ScopelineError(
        f"{address.label} is not a video, or was cut short; copy or export the recording again."
    )


def _video_stream(address: Address, container: InputContainer) -> av.VideoStream:
    moving = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic
    ]
    if not moving or container.format.name in _TEXT_FORMATS:
        raise ScopelineError(f"{address.label} holds no video that can be played; give a video.")
    stream = max(moving, key=lambda one: one.codec_context.width * one.codec_context.height)
    codec = stream.codec_context
    if max(codec.width * (stream.sample_aspect_ratio or 1), codec.height) > LONGEST_SIDE:
        raise ScopelineError(
            f"{address.label} is over {LONGEST_SIDE} pixels a side; scale it down."
        )
    return stream
