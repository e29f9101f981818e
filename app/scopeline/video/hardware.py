"""NVIDIA's decoder and encoder, for work on files, where they open."""

from fractions import Fraction

import av
from av.codec.hwaccel import HWAccel

from scopeline_models.runtime.engines.nvidia import first_gpu

FFMPEG_VERSION = av.ffmpeg_version_info
# About the quality of x264 at CRF 19.
NVENC_OPTIONS = {"preset": "p4", "rc": "vbr", "cq": "21", "b": "0"}


def decoder() -> HWAccel | None:
    """Opening a file with it can still fail. A codec that the GPU lacks is decoded in software."""
    return HWAccel("cuda", allow_software_fallback=True) if first_gpu() else None


def opens_encoder(size: tuple[int, int]) -> bool:
    """FFmpeg lists NVENC on any machine. Some GPUs lack it, and others allow only a few at once."""
    if first_gpu() is None or "h264_nvenc" not in av.codecs_available:
        return False
    trial = av.CodecContext.create("h264_nvenc", "w")
    trial.width, trial.height, trial.pix_fmt = *size, "yuv420p"
    trial.time_base, trial.options = Fraction(1, 30), dict(NVENC_OPTIONS)
    try:
        trial.open()
    except av.FFmpegError:
        return False
    return True
