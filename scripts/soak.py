"""Records a long case in the real window, and prints its memory and delay from start to end.

python scripts/soak.py CLIP FRAMES CASE
"""

import re
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from virtual_screen import SCOPELINE, virtual_screen

from scopeline.cases.case import Case
from scopeline.cases.history import History

WARM_UP_S, STRETCHES = 60, 5


def repeated(clip: str, frames: int, out: Path) -> float:
    """Copies the packets of a clip without B-frames over and over. Returns the length."""
    with av.open(clip) as source, av.open(out, "w") as container:
        video = source.streams.video[0]
        stream, tick = container.add_stream_from_template(video), 1 / video.average_rate
        packets = [(bytes(p), p.is_keyframe) for p in source.demux(video) if p.size]
        for number, (data, keyframe) in enumerate(islice(cycle(packets), frames)):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, tick, keyframe
            packet.pts, packet.dts, packet.duration = number, number, 1
            container.mux(packet)
        return float(frames * tick)


def resident_mb(process: subprocess.Popen[bytes]) -> list[float]:
    """Once a second, for as long as the process lives."""
    samples = []
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        samples += [int(size) * 1024 / 1e6 for size in re.findall(r"VmRSS:\s*(\d+)", status)]
        time.sleep(1)
    return samples


if __name__ == "__main__":
    clip, frames, folder = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    with TemporaryDirectory(dir=folder.parent) as scratch, virtual_screen():
        seconds = repeated(clip, frames, video := Path(scratch, "long.mp4"))
        options = ["--record", folder, "--seconds", str(seconds + 1)]
        memory = resident_mb(subprocess.Popen([*SCOPELINE, "live", video, *options]))
    case = Case.open(folder)
    print(case.manifest.tally)
    paints = History(case).paints
    stretches = np.array_split(paints[paints[:, 0] > 1000 * WARM_UP_S], STRETCHES)
    for rows, held in zip(stretches, np.array_split(memory[WARM_UP_S:-3], STRETCHES), strict=True):
        video_delay, overlay_delay = np.nanpercentile(rows[:, 2:4], (50, 99), axis=0).T.round(1)
        print(
            f"from {rows[0, 0] / 1000:.0f} s: {np.median(held):.0f} MB (at most {held.max():.0f}); "
            f"p50 and p99 of video {video_delay} and overlay {overlay_delay} ms"
        )
