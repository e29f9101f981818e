"""The supervision loop's steps in Roboflow's InferencePipeline, which decodes on another thread."""

import os
from collections.abc import Callable
from time import perf_counter

os.environ |= {"OFFLINE_MODE": "True", "DISABLE_VERSION_CHECK": "True"}
from inference.core.interfaces.stream.inference_pipeline import InferencePipeline

_WARM_UP_FRAMES = 20


def timed(clip: str, outline: Callable, seconds: float) -> dict[str, float]:
    """It cannot loop a file, so each pass is timed without its start."""
    frames, spent = 0, 0.0
    while spent < seconds:
        moments: list[float] = []
        pipeline = InferencePipeline.init_with_custom_logic(
            video_reference=clip,
            on_video_frame=lambda batch: [outline(frame.image) for frame in batch],
            on_prediction=lambda *_, moments=moments: moments.append(perf_counter()),
        )
        pipeline.start()
        pipeline.join()
        frames += len(moments) - _WARM_UP_FRAMES - 1
        spent += moments[-1] - moments[_WARM_UP_FRAMES]
    return {"mask_fps": frames / spent}
