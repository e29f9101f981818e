"""What the commands of `scopeline kidney` call and print. It is imported only when one runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from scopeline.cli.terminal import finish, progress_display, say
from scopeline.reports.kidney_study import agreement_page, rounds_page
from scopeline.studies.kidney.table import read_vendor_table
from scopeline.studies.kidney.vendors import VendorStudy
from scopeline.studies.kidney.volume import OneScan
from scopeline.workflows.kidney import saving
from scopeline.workflows.kidney.batch import find_batch, measure_batch, passed_over_words
from scopeline.workflows.kidney.measuring import Finder, GivenMasks, ModelFinder
from scopeline.workflows.kidney.rounds import compare_rounds
from scopeline_models.runtime.manifest import RESEARCH_ONLY
from scopeline_models.stored import Stored
from scopeline_models.volumes.kidneys.round import CORRECTED, ROUND_RECORD


@dataclass(frozen=True)
class Outputs:
    out: Path | None
    json: Path | None
    force: bool

    def check(self, names: Sequence[str], inputs: list[Path]) -> None:
        saving.check_outputs(self.out, names, self.json, inputs, force=self.force)

    def write_json(self, figures: Stored) -> None:
        if self.json:
            self.json.parent.mkdir(parents=True, exist_ok=True)
            figures.write(self.json)
            say(f"Wrote {self.json}")

    def conclude[T: Stored](self, figures: T, name: str, page: Callable[[T], str]) -> None:
        say(RESEARCH_ONLY)
        self.write_json(figures)
        if self.out:
            self.out.mkdir(parents=True, exist_ok=True)
            (self.out / name).write_text(page(figures), encoding="utf-8")
        say(f"Wrote {self.out / name}" if self.out else "For the plots, add --out DIR.")


def measure(scans: Sequence[Path], model: Path | None, mask: Path | None, to: Outputs) -> None:
    batch = find_batch(scans, mask)
    inputs = [*batch.names]
    finder: Finder
    if mask:
        inputs += (finder := GivenMasks(mask, batch.names)).files
    else:
        assert model is not None
        finder = ModelFinder(model)
    folder = saving.BatchFolder(to.out, inputs, force=to.force) if to.out else None
    to.check(saving.BATCH_FILES, inputs)
    if folder and finder.credit:
        folder.make_round(finder.credit, batch.names, batch.folders)
    used = {*map(Path.resolve, inputs)}
    if unused := [path for path in batch.passed_over if path.resolve() not in used]:
        say(passed_over_words(unused))
    with progress_display() as progress:
        figures = measure_batch(batch, finder, folder, progress)

    for one in figures.scans:
        say(f"{one.scan}: " + ", ".join(map(" ".join, one.figures.items())))
        for warning in one.warnings:
            say(f"  {warning}")
    if figures.scans:
        say(f"{finder.credit.caution if finder.credit else ''} {RESEARCH_ONLY}".strip())
        to.write_json(OneScan.only_one_in(figures) if len(batch.names) == 1 else figures)
        if not to.out:
            say("For the masks and pictures, add --out DIR.")
    if to.out and folder and folder.is_started:
        say(f"Wrote {to.out / saving.PAGE}")
        if model:
            say(f"Save each mask that you correct or accept in {to.out / CORRECTED}")
    finish([f"{name}: {cause}" for name, cause in figures.failures.items()])


def rounds(folders: Sequence[Path], to: Outputs) -> None:
    to.check([page := "rounds.html"], [folder / ROUND_RECORD for folder in folders])
    with progress_display() as progress:
        figures, problems = compare_rounds(folders, progress)
    rows = [[*figures.rounds[0].figures], *([*one.figures.values()] for one in figures.rounds)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    to.conclude(figures, page, rounds_page)
    finish(problems)


def agreement(path: Path, volumes: Sequence[Path], to: Outputs) -> None:
    batches = [batch / saving.TABLE if batch.is_dir() else batch for batch in volumes]
    to.check([page := "agreement.html"], [path, *batches])
    table = read_vendor_table(path, batches)
    for number, why in table.skipped.items():
        say(f"Row {number} is skipped: {why}.")
    study = VendorStudy.of(table.volumes)
    for name, figure in study.figures.items():
        say(f"{name}: {figure}")
    to.conclude(study, page, agreement_page)
    finish(table.problems)
