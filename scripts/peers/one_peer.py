"""Times one loop in this process, and prints its figures as JSON.

python scripts/peers/one_peer.py CLIP SECONDS {ONNX_FILE | study | api} [paced | roboflow]
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter, sleep

import numpy as np

WARM_UP_S = 1.0


def unpaced(pictures: Iterator[np.ndarray], seconds: float) -> dict[str, float]:
    next(pictures)
    start, moments = perf_counter() + WARM_UP_S, []
    while len(moments) < 3 or moments[-1] - moments[0] < seconds:
        next(pictures)
        if (now := perf_counter()) > start:
            moments.append(now)
    return {"mask_fps": (len(moments) - 1) / (moments[-1] - moments[0])}


def paced(
    frames: Iterator[np.ndarray], outline: Callable, rate: float, seconds: float
) -> dict[str, float]:
    """In a full-screen window. A frame is decoded when due, and dropped if a newer one is due."""
    from PyQt6.QtGui import QImage, QPainter
    from PyQt6.QtWidgets import QApplication, QWidget

    class Window(QWidget):
        image = QImage()

        def paintEvent(self, _: object) -> None:
            with QPainter(self) as painter:
                painter.drawImage(self.rect(), self.image)

    application, window = QApplication([]), Window()
    window.setGeometry(application.screens()[0].geometry())
    window.show()
    began, number, delays = perf_counter(), 0, []
    while (now := perf_counter()) < began + WARM_UP_S + seconds:
        due, number = began + number / rate, number + 1
        sleep(max(due - now, 0))
        frame = next(frames)
        if perf_counter() > due + 2 / rate:
            continue
        frame = outline(frame)
        window.image = QImage(frame.data, *frame.shape[1::-1], QImage.Format.Format_BGR888)
        application.processEvents()
        window.repaint()
        if now > began + WARM_UP_S:
            delays.append(1000 * (perf_counter() - due))
    p50, p99 = np.percentile(delays or [np.nan], (50, 99))
    return {"mask_fps": len(delays) / seconds, "overlay_delay_ms": {"p50": p50, "p99": p99}}


def through_our_api(clip: str) -> Iterator[np.ndarray]:
    import scopeline

    while True:
        yield from (frame.overlay() for frame in scopeline.segment(clip))


def main(clip: str, seconds: float, peer: str, how: str) -> dict[str, float]:
    if peer == "api":
        return unpaced(through_our_api(clip), seconds)
    import supervision_loop

    frames = supervision_loop.frames(clip)
    if peer == "study":
        import study_loop

        outline = study_loop.outliner()
    else:
        manifest = json.loads(Path(peer).with_name("bundle.json").read_bytes())
        threshold = manifest["classes"][0]["threshold"]
        outline = supervision_loop.outliner(peer, threshold, next(frames))
    if how == "roboflow":
        import roboflow_pipeline

        return roboflow_pipeline.timed(clip, outline, seconds)
    if how == "paced":
        rate = supervision_loop.sv.VideoInfo.from_video_path(clip).fps
        return paced(frames, outline, rate, seconds)
    return unpaced(map(outline, frames), seconds)


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1], float(sys.argv[2]), sys.argv[3], "".join(sys.argv[4:]))))
