"""`export`: a clip for sharing, as MP4 or DICOM. Encoding it anew drops all metadata."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from scopeline.cases.case import Case
from scopeline.cases.findings import clock
from scopeline.cases.history import History, RecordedOverlay
from scopeline.cases.marks import Marks
from scopeline.overlay.blanking import Blank, Blanking
from scopeline.overlay.export import ExportRenderer
from scopeline.overlay.mode import Mode
from scopeline.pipeline.live import NO_SIGNAL_AFTER_S
from scopeline.video import dicom_limits
from scopeline.video.cursor import Cursor
from scopeline.video.source import Source
from scopeline.video.writer import VideoWriter
from scopeline.workflows.ahead import ahead, each
from scopeline.workflows.review import check_output, model_to_run
from scopeline.workflows.segment import in_stages
from scopeline_calibration.arrays import Picture
from scopeline_calibration.field import Field
from scopeline_calibration.view import Observer
from scopeline_models.errors import ScopelineError
from scopeline_models.progress import Progress, silent
from scopeline_models.runtime.ensemble import Models
from scopeline_models.runtime.manifest import RESEARCH_ONLY
from scopeline_models.runtime.segmentation import Segmentation
from scopeline_models.runtime.segmenter import Segmenter

DICOM_SUFFIXES = (".dcm", ".dicom")
Timed = tuple[float, Picture]
Judged = tuple[float, Picture, Field | None, Segmentation | None, str, tuple[str, ...] | None]


@dataclass(frozen=True, kw_only=True)
class Clip:
    """`blanks` come on top of the boxes saved with the case."""

    start: float = 0.0
    end: float = inf
    overlay: bool = True
    mode: Mode = Mode.OUTLINE
    model: Models | None = None
    threshold: float | None = None
    keep_surround: bool = False
    blanks: tuple[Blank, ...] = ()


def export_clip(
    case: Case, out: Path, clip: Clip, *, force: bool = False, progress: Progress = silent
) -> None:
    dicom = out.suffix.lower() in DICOM_SUFFIXES
    if not dicom and out.suffix.lower() != ".mp4":
        raise ScopelineError(f"Cannot write {out}; end the name in .mp4, or in .dcm for DICOM.")
    check_output(case, out, force=force)
    model = model_to_run(case, clip.model, clip.threshold) if clip.overlay else None
    segmenter = Segmenter(model, threshold=clip.threshold, profile=case.profile) if model else None
    identity = segmenter.identity if segmenter else case.manifest.model if clip.overlay else None
    blanking = Blanking(clip.keep_surround, Marks.of(case).blanks + clip.blanks)
    renderer = ExportRenderer(clip.mode if identity else Mode.OUTLINE, identity, blanking)

    with ExitStack() as stack:
        video = stack.enter_context(case.video())
        if not clip.start < (end := min(clip.end, video.duration)):
            length = clock(video.duration, decimals=1)
            raise ScopelineError(
                f"The video ends at {length}; start the clip before that, and before its own end."
            )
        video.read_ahead()
        recorded = None
        if identity and not segmenter:
            recorded = stack.enter_context(closing(RecordedOverlay(History(case))))
        pictures = _pictures(video, clip.start, end)
        frames = _outlined(pictures, segmenter) if segmenter else _judged(ahead(pictures), recorded)
        frames = stack.enter_context(closing(ahead(frames)))
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix=".export-", dir=out.parent)))
        rate = min(video.rate, dicom_limits.HIGHEST_RATE) if dicom else video.rate
        with VideoWriter(
            made := scratch / "clip.mp4",
            rate,
            x264=dicom_limits.x264_options(rate) if dicom else None,
            largest=dicom_limits.LARGEST_SIZE if dicom else None,
            constant_rate=dicom,
        ) as writer:
            first = None
            for time, picture, field, overlay, finding, captions in frames:
                first = time if first is None else first
                if identity:
                    composed = renderer.compose(picture, field, overlay, finding, captions)
                    writer.write(composed, time - first)
                else:
                    writer.write(renderer.uncaptioned(picture, field), time - first)
                progress("Exporting seconds of video", int(time - first), int(end - clip.start) + 1)
        if not made.exists():
            raise ScopelineError("No video was recorded between --from and --to; widen them.")
        if dicom:
            # Not at the top: the replay window would wait for pydicom to load.
            from scopeline.video.dicom_output import wrap

            comment = f"{identity.caution if identity else ''} {RESEARCH_ONLY}".strip()
            mp4, made = made, scratch / "clip.dcm"
            wrap(mp4, made, rate, comment=comment, may_show_names=clip.keep_surround)
        made.replace(out)


def _pictures(video: Source, start: float, end: float) -> Generator[Timed]:
    """A gap in the recording goes black, where a player would hold its last picture."""
    cursor, longest_step = Cursor(video), NO_SIGNAL_AFTER_S + 2 / video.rate
    for _ in cursor.seek(start):
        pass
    decoded = cursor.current
    if decoded and start - decoded.time > longest_step:
        decoded = cursor.advance(remember=False)
    while decoded and decoded.time < end - 1e-4:
        yield decoded.time, (picture := decoded.picture())
        time, decoded = decoded.time, cursor.advance(remember=False)
        if decoded and decoded.time - time > longest_step and decoded.time < end:
            yield time + float(1 / video.rate), np.zeros_like(picture)


def _outlined(pictures: Generator[Timed], segmenter: Segmenter) -> Generator[Judged]:
    masks = in_stages(each(lambda timed: (timed, timed[1], timed[0]), pictures), segmenter)
    with closing(masks):
        for (time, picture), mask in masks:
            yield time, picture, mask.field, mask, mask.summary, mask.in_view


def _judged(pictures: Generator[Timed], recorded: RecordedOverlay | None) -> Generator[Judged]:
    observer = Observer()
    with closing(pictures):
        for time, picture in pictures:
            # The field is found afresh, since a recording holds it only where a mask was shown.
            field = observer.update(picture, time).field
            if recorded and field:
                shown = recorded(time, (picture.shape[1], picture.shape[0]))
                found = shown.segmentation.found if shown.segmentation else ()
                finding = shown.state.caption(found)
                yield time, picture, field, shown.segmentation, finding, shown.captions
            else:
                yield time, picture, field, None, "Not looking: no scope picture", None
