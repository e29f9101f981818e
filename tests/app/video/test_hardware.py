import numpy as np
import pytest

from scopeline.video import hardware
from scopeline.video.address import file_address
from scopeline.video.reader import VideoReader
from scopeline.video.writer import VideoWriter
from support.clips import packets_of, read_clip, write_clip
from support.scenes import moving_lesion


def frames(path, *, ahead):
    with VideoReader(file_address(path)) as reader:
        if ahead:
            reader.read_ahead()
        return [(frame.time, frame.picture(), frame.damaged) for frame in reader.frames()]


@pytest.mark.parametrize("spoilt", [None, 9, 18, 19])
@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".avi"])
def test_reading_ahead_changes_no_frame(tmp_path, monkeypatch, suffix, spoilt):
    """With a GPU claimed, whether or not its decoder opens, and cores for frame threads."""
    monkeypatch.setattr(hardware, "first_gpu", lambda: True)
    monkeypatch.setattr("scopeline.video.reader.spare_cores", lambda kept: 4)
    clip = write_clip(tmp_path / f"case{suffix}", moving_lesion(20))
    if spoilt:
        packet = packets_of(clip)[spoilt][:24]
        clip.write_bytes(
            clip.read_bytes().replace(packet, packet[:5] + b"\xff" * (len(packet) - 5))
        )
    for plain, quick in zip(frames(clip, ahead=False), frames(clip, ahead=True), strict=True):
        assert plain[::2] == quick[::2]
        if not spoilt:
            np.testing.assert_array_equal(plain[1], quick[1])


def test_a_video_is_written_whether_or_not_the_gpus_encoder_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "first_gpu", lambda: True)
    with VideoWriter(tmp_path / "out.mp4", 25) as video:
        for number, picture in enumerate(moving_lesion(5)):
            video.write(picture, number / 25)
    assert len(read_clip(tmp_path / "out.mp4")) == 5
