"""What every generated page is made with."""

import base64
from pathlib import Path

import cv2
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from scopeline_calibration.arrays import Picture


def templates(*folders: Path) -> Environment:
    """Everything is escaped, so that users' words stay text."""
    return Environment(
        loader=FileSystemLoader([*folders, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def inline_jpeg(picture: Picture) -> str:
    encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.tobytes()).decode()}"
