"""Trains for an epoch on a set, and on ten copies of its training pictures.

python scripts/training_scale.py DATA/lesions/kvasir-seg
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory


def measure(data: Path, copies: int) -> str:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "set")
        for kind in ("images", "masks"):
            for copy in range(copies):
                (target := folder / "train" / kind / f"copy{copy}").mkdir(parents=True)
                for file in (data / "train" / kind).iterdir():
                    (target / file.name).symlink_to(file)
        (folder / "val").symlink_to(data / "val")
        command = [sys.executable, "-m", "scopeline", "train", folder, "--epochs", "1"]
        began = time.monotonic()
        run = subprocess.Popen(
            [*command, "--out", Path(scratch, "model")],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        lines = [f"{time.monotonic() - began:4.0f} s  {line}" for line in run.stdout]
        usage = os.wait4(run.pid, 0)[2]
    return "".join(lines) + f"Peak memory: {usage.ru_maxrss / 1024:.0f} MB"


if __name__ == "__main__":
    for copies in (1, 10):
        print(measure(Path(sys.argv[1]).resolve(), copies), flush=True)
