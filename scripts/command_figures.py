"""Times whole commands, each the median of three runs, on a 1920×1080 Xvfb screen.

python scripts/command_figures.py CLIP LONG_VIDEO LABELLED_SET FOLDER_OF_IMAGES
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from virtual_screen import SCOPELINE, virtual_screen

RUNS = 3


def launch_seconds(video: str, screen: np.ndarray) -> float:
    """From starting `replay` until tissue is on the screen."""
    middle = screen[400:700:20, 600:1100:20]
    start = time.perf_counter()
    with subprocess.Popen([*SCOPELINE, "replay", video]) as process:
        while middle[..., 2].mean() < 50:
            if process.poll() is not None:
                sys.exit("No picture appeared.")
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        process.terminate()
    time.sleep(0.5)
    return seconds


def seconds_of(*arguments: str | Path) -> float:
    with TemporaryDirectory() as scratch:
        start = time.perf_counter()
        subprocess.run([*SCOPELINE, *arguments], check=True, capture_output=True, cwd=scratch)
        return time.perf_counter() - start


def main(clip: Path, long_video: Path, labelled: Path, images: Path) -> None:
    with virtual_screen() as screen:
        launch = median(launch_seconds(str(clip), screen) for _ in range(RUNS))
    print(f"launching replay: {launch:.2f} s")
    commands = {
        "--help": ["--help"],
        "segment, one image": ["segment", min(images.iterdir()), "--out", "out"],
        "segment, the clip's masks": ["segment", clip, "--out", "out", "--write", "masks"],
        "segment, the clip": ["segment", clip, "--out", "out"],
        "export": ["export", clip, "--out", "out.mp4"],
        "evaluate": ["evaluate", labelled, "--out", "out"],
        "frames": ["frames", long_video, "--out", "out"],
        "report": ["report", long_video, "--out", "out.html"],
        "segment, all images": ["segment", images, "--out", "out"],
    }
    for name, arguments in commands.items():
        print(f"{name}: {median(seconds_of(*arguments) for _ in range(RUNS)):.2f} s", flush=True)


if __name__ == "__main__":
    main(*(Path(name).absolute() for name in sys.argv[1:]))
