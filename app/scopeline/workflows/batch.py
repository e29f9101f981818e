"""`segment` from paths to an output folder."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from queue import Empty, SimpleQueue
from uuid import uuid4

from scopeline.overlay.mode import Mode
from scopeline.workflows.crews import Crew, cluster_crew, local_crew
from scopeline.workflows.inputs import Input, gather
from scopeline.workflows.job import Done, Job
from scopeline.workflows.ledger import Ledger, state_of
from scopeline.workflows.outputs import KINDS, Destination, write_table
from scopeline.workflows.segment import AnyPath, as_paths
from scopeline_models.errors import ScopelineError
from scopeline_models.progress import Progress, silent
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.ensemble import (
    Models,
    check_outlines,
    each_model,
    joint_checksum,
    load_bundles,
)
from scopeline_models.runtime.profile import ProfileOrPath, as_profile

_LEASES = ".scopeline-running-"
_STILLS_A_SHARE, _REPORT_EVERY_S = 32, 0.1


@dataclass
class Summary:
    """`failures` has a line for each input that could not be finished.

    The counts include the `resumed` inputs, which an earlier, unfinished run had done. `misfits`
    are the frames that the scope profile did not fit.
    """

    frames: int = 0
    outlined: int = 0
    not_looked_at: int = 0
    failures: list[str] = field(default_factory=list)
    caution: str = ""
    resumed: int = 0
    misfits: int = 0

    def count(self, done: Done) -> None:
        self.frames += done.frames
        self.outlined += done.outlined
        self.not_looked_at += done.not_looked_at
        self.misfits += done.misfits


@dataclass(frozen=True, eq=False)
class _Work:
    item: Input
    state: str
    frames: int | None
    rate: Fraction | None


def segment_to_folder(
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    write: Collection[str] = KINDS,
    model: Models = STARTER,
    threshold: float | None = None,
    engine: str = EngineName.AUTO,
    mode: Mode | str = Mode.OUTLINE,
    sequence_fps: float | None = None,
    memory: bool = True,
    profile: ProfileOrPath = None,
    keep_surround: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Write masks, overlays and a table as the command does. A bad file does not stop the rest."""
    kinds = tuple(sorted({write} if isinstance(write, str) else set(write)))
    destination = Destination(Path(out), kinds)
    own_folders = [destination.folder / kind for kind in KINDS]
    found = gather(as_paths(inputs), sequence_fps=sequence_fps, skipping=own_folders)
    bundles = load_bundles(model)
    if "masks" in kinds:
        check_outlines(bundles, "pass --write overlay,table")
    job = Job(
        folder=Path.cwd(),
        destination=Destination(destination.folder.absolute(), kinds),
        lease=destination.folder.absolute() / f"{_LEASES}{uuid4().hex}",
        models=tuple(m if m == STARTER else str(Path(m).absolute()) for m in each_model(model)),
        checksum=joint_checksum(bundles),
        threshold=threshold,
        engine=engine,
        memory=memory,
        mode=Mode(mode),
        keep_surround=keep_surround,
        profile=as_profile(profile),
    )
    manifests = [bundle.manifest.model_dump_json() for bundle in bundles]
    choices = kinds, threshold, str(engine), str(job.mode), sequence_fps, memory, keep_surround
    ledger = Ledger(destination.folder, found, (manifests, choices, job.profile))
    claims = destination.check(found, may_replace=lambda claim: force or ledger.owns(claim))
    summary = Summary(caution=" ".join(dict.fromkeys(b.manifest.caution for b in bundles)).strip())
    works = [*_measured(found, summary)]
    shares = len(_shares(works))
    with (
        cluster_crew(job, cluster) if cluster else local_crew(job, shares, jobs) as crew,
        _working_in(destination.folder, job.lease),
    ):
        with ledger.opened(claims):
            try:
                _run(works, crew, destination, ledger, summary, progress)
            finally:
                if summary.frames and "table" in kinds:
                    write_table(destination.table, (ledger.rows(work.item) for work in works))
        if not (summary.failures and summary.frames):
            ledger.remove()
    return summary


def _measured(inputs: Iterable[Input], summary: Summary) -> Iterator[_Work]:
    for item in inputs:
        try:
            count, rate = item.measure()
        except ScopelineError as error:
            summary.failures.append(str(error))
        else:
            yield _Work(item, state_of(item), count, rate)


def _shares(works: Sequence[_Work]) -> list[Sequence[_Work]]:
    """The longest first, so that no long video is left to one hand at the end."""
    stills = [work for work in works if work.rate is None]
    videos = sorted((work for work in works if work.rate), key=lambda work: -(work.frames or 0))
    size = min(len(stills) // 8 + 1, _STILLS_A_SHARE)
    return [
        *([video] for video in videos),
        *(stills[n : n + size] for n in range(0, len(stills), size)),
    ]


@contextmanager
def _working_in(folder: Path, lease: Path) -> Iterator[None]:
    """Any earlier run's hands stop now, and this run's at the end, wherever they are."""
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob(f"{_LEASES}*"):
        earlier.unlink(missing_ok=True)
    lease.touch()
    try:
        yield
    finally:
        lease.unlink(missing_ok=True)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


def _run(
    works: list[_Work],
    crew: Crew,
    destination: Destination,
    ledger: Ledger,
    summary: Summary,
    progress: Progress,
) -> None:
    waiting = []
    for work in works:
        done = ledger.finished(work.item, work.state)
        if done and destination.holds(work.item, done.frames):
            summary.count(done)
            summary.resumed += 1
        else:
            waiting.append(work)
    ledger.forget(work.item for work in waiting)
    earlier, total = summary.frames, sum(work.frames or 0 for work in works)
    pending = {crew.submit([(w.item, w.rate) for w in share]): share for share in _shares(waiting)}
    ended: SimpleQueue[Future[list[Done]]] = SimpleQueue()
    for future in pending:
        future.add_done_callback(ended.put)
    failures: dict[str, int] = {}
    places = {work: place for place, work in enumerate(works)}
    while pending:
        with suppress(Empty):
            share = pending.pop(future := ended.get(timeout=_REPORT_EVERY_S))
            try:
                results = future.result()
            except crew.crash:
                results = [Done(failure=f"{w.item.paths[0]} crashed its workers.") for w in share]
            ledger.record((w.item, w.state, d) for w, d in zip(share, results, strict=True))
            for work, done in zip(share, results, strict=True):
                summary.count(done)
                if done.failure in failures:
                    pending.clear()  # The same fault twice is the model's, and would recur.
                elif done.failure:
                    failures[done.failure] = places[work]
        frames = max(summary.frames, earlier + crew.frames_done())
        progress("Segmenting frames", frames, total if frames <= total else None)
    summary.failures += sorted(failures, key=failures.__getitem__)
