"""Our ONNX file in the usual loop: supervision reads and draws, and ONNX Runtime has every core."""

import os
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import supervision as sv

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

Outline = Callable[[np.ndarray], np.ndarray]


def frames(clip: str) -> Iterator[np.ndarray]:
    while True:
        yield from sv.get_video_frames_generator(clip)


def outliner(model: str, threshold: float, first_frame: np.ndarray) -> Outline:
    """It crops to the lit part of the first frame, so that the model sees what ours sees."""
    options = onnxruntime.SessionOptions()
    # Spinning threads would take the cores from the decoder.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    size = session.get_inputs()[0].shape[2:0:-1]
    lit = cv2.medianBlur((first_frame.max(2) > 20).view(np.uint8), 31)
    left, top, width, height = cv2.boundingRect(lit)
    box = np.s_[top : top + height, left : left + width]
    annotator = sv.PolygonAnnotator(color=sv.Color.from_hex("#00ccff"), thickness=2)

    def outline(frame: np.ndarray) -> np.ndarray:
        small = cv2.cvtColor(cv2.resize(frame[box], size), cv2.COLOR_BGR2RGB)
        probabilities = session.run(None, {"frame": small[None]})[0][0, 0]
        if probabilities.max() <= threshold:
            return frame
        masks = np.zeros((1, *frame.shape[:2]), bool)
        masks[0][box] = cv2.resize(probabilities, (width, height)) > threshold
        found = sv.Detections(sv.mask_to_xyxy(masks), masks, class_id=np.zeros(1, int))
        return annotator.annotate(frame, found)

    return outline
