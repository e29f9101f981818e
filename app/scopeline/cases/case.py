"""A case folder: one that Scopeline recorded, or one that holds notes on existing videos."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from pydantic import Field

from scopeline.video.address import file_address
from scopeline.video.stills import SEQUENCE_FPS
from scopeline.video.tape import Part, Tape
from scopeline_models.errors import ScopelineError
from scopeline_models.overwriting import is_vacant
from scopeline_models.runtime.manifest import ModelIdentity
from scopeline_models.runtime.profile import Profile
from scopeline_models.stored import Record, Stored

CASE_FILE, PROFILE_FILE = "case.json", "profile.json"
VIDEO, MASKS = "video", "masks"


class Link(Record):
    """A video outside the case. `path` is from the case's folder; a folder has no `bytes`."""

    path: str
    bytes: int | None


class Tally(Record):
    """Written when a recording ends in good order."""

    frames_recorded: int
    frames_lost: int
    masks_lost: int
    frames_not_shown: int
    frames_not_segmented: int


class CaseManifest(Stored):
    format_version: int = Field(default=3, ge=1)
    release: str = Field(default_factory=lambda: version("scopeline"))
    started: datetime | None = None
    source: str = ""
    model: ModelIdentity | None = None
    links: tuple[Link, ...] = ()
    sequence_fps: float = Field(default=SEQUENCE_FPS, gt=0, lt=1e6)
    tally: Tally | None = None


@dataclass(frozen=True)
class Case:
    """Its folder need not exist until something is kept in it."""

    folder: Path
    manifest: CaseManifest
    profile: Profile | None = None
    profile_fault: str = ""

    @classmethod
    def open(cls, folder: Path) -> "Case":
        manifest, saved = CaseManifest.read(folder / CASE_FILE), folder / PROFILE_FILE
        try:
            return cls(folder, manifest, Profile.open(saved) if saved.exists() else None)
        except ScopelineError as error:  # It must not lock anyone out of the recording.
            return cls(folder, manifest, profile_fault=f"The case has lost its profile: {error}")

    @classmethod
    def new(cls, folder: Path, source: str, model: ModelIdentity | None) -> "Case":
        if not is_vacant(folder):
            raise ScopelineError(
                f"{folder} is not empty, and a case is never overwritten; name a new folder."
            )
        started = datetime.now().astimezone().replace(microsecond=0)
        return cls(folder, CaseManifest(started=started, source=source, model=model))

    @classmethod
    def of_videos(cls, videos: Sequence[Path], folder: Path | None, fps: float | None) -> "Case":
        """The case kept for `videos` in `folder`, or else beside them; a new one if none is."""
        for video in videos:
            file_address(video)
            if video.is_dir() and (inside := next(video.rglob(f"{VIDEO}/[0-9]*.mkv"), None)):
                raise ScopelineError(
                    f"{video} is not a case, though it holds {inside.relative_to(video)}; give one "
                    f"case's own folder, with its {CASE_FILE}."
                )
        first, more = videos[0].resolve(), len(videos) - 1
        folder = folder or first.with_name(f"{first.name}{f'+{more}' if more else ''}.case")
        links = tuple(Link(path=_route(folder, video), bytes=_size(video)) for video in videos)
        if not is_case(folder):
            cls.new(folder, "", None)
            return cls(folder, CaseManifest(links=links, sequence_fps=fps or SEQUENCE_FPS))
        case = cls.open(folder)
        if case.manifest.links != links or fps not in (None, case.manifest.sequence_fps):
            raise ScopelineError(
                f"{folder} holds notes on another video or rate; move it, or name a new --case."
            )
        return case

    @property
    def recorded(self) -> bool:
        return bool(self._parts(VIDEO))

    @property
    def has_video(self) -> bool:
        return self.recorded or bool(self.manifest.links)

    def with_profile(self, profile: Profile | None) -> "Case":
        """In place of its own, if any is given. A case that is already on disk keeps its file."""
        return replace(self, profile=profile, profile_fault="") if profile else self

    def keep(self) -> None:
        """Make the folder, if it is not there yet."""
        if not is_case(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            if self.profile:
                self.profile.write(self.folder / PROFILE_FILE)
            self.manifest.write(self.folder / CASE_FILE)

    def finished(self, tally: Tally) -> "Case":
        case = replace(self, manifest=self.manifest.changed(tally=tally))
        case.manifest.write(self.folder / CASE_FILE)
        return case

    def video(self) -> Tape:
        if self.manifest.links:
            return Tape.joined(self.linked_videos(), fps=self.manifest.sequence_fps)
        if not self.recorded:
            raise ScopelineError(
                f"{self.folder} holds no video; `scopeline report` shows the rest."
            )
        return Tape(self._parts(VIDEO), unfinished=True)

    def masks(self) -> Tape | None:
        try:
            return Tape(parts, unfinished=True) if (parts := self._parts(MASKS)) else None
        except ScopelineError:
            return None

    def linked_videos(self) -> list[Path]:
        folder = self.folder.resolve()
        paths = [Path(os.path.normpath(folder / link.path)) for link in self.manifest.links]
        for path, link in zip(paths, self.manifest.links, strict=True):
            if path.exists() and _size(path) != link.bytes:
                raise ScopelineError(f"{path} is not the video that {self.folder} was made for.")
        return paths

    def _parts(self, track: str) -> list[Part]:
        files = (file for file in (self.folder / track).glob("*.mkv") if file.stem.isdecimal())
        return sorted((Part(file, int(file.stem) / 1000) for file in files), key=lambda p: p.start)


def is_case(path: Path) -> bool:
    return (path / CASE_FILE).is_file()


def part_name(start_ms: int) -> str:
    return f"{start_ms:09d}.mkv"


def _size(video: Path) -> int | None:
    return None if video.is_dir() else video.stat().st_size


def _route(folder: Path, video: Path) -> str:
    folder, video = folder.resolve(), video.resolve()
    same_drive = folder.anchor == video.anchor
    return Path(os.path.relpath(video, folder) if same_drive else video).as_posix()
