"""The three ways in which `scopeline bladder` runs. It is imported only when one does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scopeline.cli.terminal import finish, progress_display, say
from scopeline.cli.watch import die_on_signals
from scopeline.cli.windows import check_qt, start_qt, user_settings
from scopeline.studies.bladder.table import read_scans
from scopeline.studies.bladder.volume import BladderVolume, coefficient_words
from scopeline.video.scan_file import ScanFile
from scopeline.workflows.bladder import batch, measuring, saving
from scopeline.workflows.bladder.finders import ModelFinder
from scopeline.workflows.bladder.search import find_pair
from scopeline_calibration.scale import GivenScale
from scopeline_models.overwriting import check_is_no_file
from scopeline_models.runtime.engines.names import EngineName
from scopeline_models.runtime.manifest import RESEARCH_ONLY, ModelIdentity
from scopeline_models.runtime.segmenter import Segmenter
from scopeline_models.stored import Stored

_WITHOUT_CLICKS = "give --marks X,Y,X,Y"


@dataclass(frozen=True)
class BladderJob:
    model: str | None
    threshold: float | None
    engine: EngineName
    coefficient: float
    swap: bool
    out: Path | None
    json: Path | None
    keep_surround: bool
    force: bool

    def measure_pictures(
        self,
        pictures: Sequence[Path],
        masks: Sequence[Path],
        scalings: Sequence[measuring.Scaling],
        distances: Sequence[float],
    ) -> None:
        """`distances` are to be clicked, unless there are `scalings`."""
        self._check_outputs(saving.PAIR_FILES, [*pictures, *masks])
        finder, files = self._finder(), [*map(ScanFile, pictures)]
        if not scalings and distances:
            check_qt(_WITHOUT_CLICKS)
        elif not scalings and (unscaled := [file for file in files if not file.panes]):
            raise measuring.no_scale(unscaled[0])
        with progress_display() as progress:
            pair = find_pair(files, finder or masks, swap=self.swap, progress=progress)
        if not scalings and distances:
            start_qt(_WITHOUT_CLICKS)
            from scopeline.ui.ruler_dialog import ask_for_each

            scalings = ask_for_each(pair, distances)
        model = finder.segmenter.identity if finder else None
        measured = measuring.measure_pair(pair, scalings, self.coefficient, model)
        _say_volume(measured.volume)
        if self.out:
            saving.save_pair(measured, self.out, keep_surround=self.keep_surround)
        self._conclude(measured.volume, model)

    def measure_table(self, table: Path, scalings: Sequence[GivenScale]) -> None:
        rows = (scans := read_scans(table)).rows
        named = [path for row in rows for path in (*row.pictures, *row.masks)]
        self._check_outputs(saving.BATCH_FILES, [table, *named])
        with progress_display() as progress:
            done = batch.measure_table(
                rows, self._finder(), scalings, self.coefficient, swap=self.swap, progress=progress
            )
        for number, why in scans.skipped.items():
            say(f"Row {number} is skipped: {why}.")
        for scan in done.cohort.scans:
            if volume := scan.measurement:
                say(" ".join([f"Row {scan.row}: {volume.amount}.", *volume.warnings]))
        for name, figure in done.cohort.figures.items():
            say(f"{name}: {figure}")
        if done.cohort.coefficient:
            say(f"Coefficient k: {coefficient_words(done.cohort.coefficient)}")
        if self.out:
            saving.save_batch(done, self.out)
        self._conclude(done.cohort, done.cohort.model)
        finish(done.problems)

    def watch(
        self, source: str, given: GivenScale | None, camera_mode: str | None, seconds: float | None
    ) -> None:
        from scopeline.pipeline.live import LivePipeline
        from scopeline.video.address import parse_source
        from scopeline.video.cameras.mode import CameraMode
        from scopeline.workflows import watch
        from scopeline.workflows.bladder.sitting import Sitting

        address, settings = parse_source(source), user_settings()
        check_is_no_file(folder := self.out or watch.new_case_folder(settings.cases))
        die_on_signals()
        # The pedal's frame gets an engine of its own, and so never waits for the live outline.
        finder = self._finder()
        assert finder is not None
        segmenter = watch.live_segmenter(self.model, self.threshold, self.engine)
        start_qt("record a clip of each view, and give those")
        from scopeline.ui.bladder_window import BladderWindow

        address = watch.tuned(address, CameraMode.parse(camera_mode) if camera_mode else None)
        pipeline = LivePipeline(address, segmenter, source=watch.opened(address))
        sitting = Sitting(
            finder,
            folder,
            self.coefficient,
            given,
            swap=self.swap,
            keep_surround=self.keep_surround,
        )
        try:
            BladderWindow(pipeline, sitting, settings).run(seconds)
        finally:
            for volume, saved in sitting.results:
                _say_volume(volume)
                say(f"Wrote {saved}" if saved else "That scan was not saved.")
        if not sitting.results:
            say("No pair of views was taken.")
        unsaved = f"A scan could not be saved in {folder}; check its permissions and free space."
        lost = any(saved is None for _, saved in sitting.results)
        finish([*filter(None, [pipeline.failure, unsaved * lost])])

    def _finder(self) -> ModelFinder | None:
        if self.model is None:
            return None
        return ModelFinder(Segmenter(self.model, threshold=self.threshold, engine=self.engine))

    def _check_outputs(self, names: Sequence[str], inputs: list[Path]) -> None:
        saving.check_outputs(self.out, names, self.json, inputs, force=self.force)

    def _conclude(self, figures: Stored, model: ModelIdentity | None) -> None:
        say(f"{model.caution if model else ''} {RESEARCH_ONLY}".strip())
        if self.json:
            self.json.parent.mkdir(parents=True, exist_ok=True)
            figures.write(self.json)
            say(f"Wrote {self.json}")
        say(f"Wrote {self.out / saving.PAGE}" if self.out else "For the pictures, add --out DIR.")


def _say_volume(volume: BladderVolume) -> None:
    say(f"Bladder volume: {volume.amount} ({volume.sides})")
    say(volume.formula)
    for plane, view in volume.views.items():
        say(f"{plane.title()}: {view}")
    for warning in volume.warnings:
        say(warning)
