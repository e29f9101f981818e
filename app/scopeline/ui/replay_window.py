"""The operator's window over a recording: timeline, transport, report and export."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QComboBox, QFileDialog

from scopeline.actions import Action
from scopeline.cases.findings import clock, next_finding
from scopeline.overlay.mode import Mode
from scopeline.pipeline.messages import View
from scopeline.settings import Settings
from scopeline.ui import theme
from scopeline.ui.blanker import Blanker
from scopeline.ui.dialogs import Job, open_outside
from scopeline.ui.export_dialog import ExportDialog, save_as
from scopeline.ui.operator_window import OperatorWindow
from scopeline.ui.timeline import Timeline
from scopeline.workflows.export import Clip
from scopeline.workflows.replaying import ReplayedCase
from scopeline.workflows.report import write_report
from scopeline.workflows.review import default_output
from scopeline_models.errors import ScopelineError
from scopeline_models.progress import Progress
from scopeline_models.runtime.bundle import STARTER
from scopeline_models.runtime.ensemble import Models, each_model

_JUMP_S = 5.0
_SCAN_AFTER_MS = 300
_ANOTHER = "Another model…"
_TRANSPORT = {
    Action.PREVIOUS_FINDING: "|◀ Finding",
    Action.JUMP_BACK: "−5 s",
    Action.STEP_BACK: "◁",
    Action.PAUSE: "Pause",
    Action.STEP_ON: "▷",
    Action.JUMP_ON: "+5 s",
    Action.NEXT_FINDING: "▶| Finding",
    Action.SLOWER: "½×",
    Action.FASTER: "2×",
}


class ReplayWindow(OperatorWindow):
    """`place` is which case of how many this is. After closing, `go_to` is the next one to show."""

    def __init__(
        self, case: ReplayedCase, settings: Settings, mode: Mode, place: tuple[int, int] = (0, 1)
    ) -> None:
        super().__init__(case.pipeline, case.notebook, settings, mode)
        self.case, self._replay, self._place = case, case.pipeline, place
        self.go_to: int | None = None
        self.timeline, self.blanker = (
            Timeline(case.pipeline.duration),
            Blanker(self.picture, case.notebook),
        )
        self.overlays = QComboBox()
        self._model_problem = ""
        playback = case.pipeline.playback
        self._handlers |= {
            Action.PAUSE: lambda: playback.pause(not playback.paused),
            Action.STEP_BACK: partial(playback.step, -1),
            Action.STEP_ON: partial(playback.step, 1),
            Action.JUMP_BACK: lambda: self._replay.seek(self._replay.position - _JUMP_S),
            Action.JUMP_ON: lambda: self._replay.seek(self._replay.position + _JUMP_S),
            Action.PREVIOUS_FINDING: partial(self._go_to_finding, -1),
            Action.NEXT_FINDING: partial(self._go_to_finding, 1),
            Action.SLOWER: partial(self._replay.change_speed, -1),
            Action.FASTER: partial(self._replay.change_speed, 1),
            Action.PREVIOUS_CASE: partial(self._leave, -1),
            Action.NEXT_CASE: partial(self._leave, 1),
        }
        self._add_controls()
        self.timeline.sought.connect(self._replay.seek)
        self.bookmarks.chosen.connect(self._pause_at)

    def start(self) -> None:
        super().start()
        self._scan_timer = QTimer(self)
        self._scan_timer.setSingleShot(True)
        self._scan_timer.timeout.connect(self.case.begin_scan)
        self._scan_timer.start(_SCAN_AFTER_MS)
        self.closed.connect(self._scan_timer.stop)

    def use_model(self, model: Models | None) -> None:
        try:
            self.case.show(model)
            self._model_problem = ""
        except ScopelineError as error:
            self._model_problem = str(error)
        self._list_overlays()
        self.presenter.refresh()
        self._tick()

    def ask_what_to_export(self) -> ExportDialog:
        clip = Clip(
            overlay=self._replay.overlay_on,
            mode=self.picture.mode,
            model=self.case.model,
            threshold=self._threshold(),
        )
        dialog = ExportDialog(self.case, clip, self)
        dialog.open()
        return dialog

    def write_report(self, out: Path) -> Job:
        case = self.case
        model, threshold, identity = case.model, self._threshold(), self._replay.model
        # The timeline's scan serves only if it is whole, and the threshold has not moved since.
        unchanged = identity is not None and identity.classes == self._replay.classes
        scanned = case.spans if unchanged and not (case.scanning or case.scan_failure) else None

        def work(progress: Progress) -> str:
            case.notebook.wait_until_saved()
            write_report(
                case.case,
                out,
                model=model,
                threshold=threshold,
                scanned=scanned,
                force=True,
                progress=progress,
            )
            return f"Wrote {out}"

        job = Job(self, "Writing the report", work)
        job.succeeded.connect(lambda: open_outside(out))
        return job

    def _add_controls(self) -> None:
        self.grid.addWidget(self.timeline, 2, 0)
        row = self._row(3)
        for action, words in _TRANSPORT.items():
            row.addWidget(self._button(action, words))
        row.addStretch()
        self.overlays.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.overlays.activated.connect(self._choose_overlay)
        self._list_overlays()
        row.addWidget(self.overlays)
        if self._place[1] > 1:
            row.addWidget(self._button(Action.PREVIOUS_CASE, "◀ Case"))
            row.addWidget(self._button(Action.NEXT_CASE, "▶ Case"))
        self.blank_button = theme.button("Blank text", self._toggle_blanking, checkable=True)
        self._controls.addWidget(self.blank_button)
        self._controls.addWidget(theme.button("Report…", self._ask_where_to_report))
        self._controls.addWidget(theme.button("Export…", self.ask_what_to_export))

    def _list_overlays(self) -> None:
        recorded = [] if self.case.case.manifest.links else [None]
        models = dict.fromkeys(
            [*recorded, STARTER, self._settings.model or STARTER, self.case.model]
        )
        self.overlays.clear()
        for model in models:
            names = " + ".join(Path(bundle).name for bundle in each_model(model or ()))
            self.overlays.addItem(f"Run {names}" if model else "As recorded", model)
        self.overlays.setCurrentIndex(list(models).index(self.case.model))
        self.overlays.addItem(_ANOTHER)

    def _choose_overlay(self, index: int) -> None:
        if index < self.overlays.count() - 1:
            self.use_model(self.overlays.itemData(index))
            return
        self._list_overlays()
        dialog = QFileDialog(self, "Choose a model bundle")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(self.use_model)
        dialog.open()

    def _threshold(self) -> float | None:
        """The one on screen, where a single figure can say it."""
        thresholds = {tissue.threshold for tissue in self._replay.classes}
        return thresholds.pop() if len(thresholds) == 1 else None

    def _paint(self, view: View) -> None:
        playback, position = self._replay.playback, self._replay.position
        if playback.target is not None:
            word = "Seeking"
        else:
            word = "Ended" if playback.ended else "Paused" if playback.paused else "Playback"
        speed = "" if playback.speed == 1 else f" {playback.speed:g}×"
        shown = clock(view.frame.stamp.time if view.frame else 0, decimals=2 * playback.paused)
        self.present(view, f"{word}{speed}  {shown} / {clock(self._replay.duration)}")
        self.timeline.show_position(position)

    def _rescale(self, scale: float) -> None:
        super()._rescale(scale)
        self.timeline.setFixedHeight(round(52 * scale))

    def _tick(self) -> None:
        super()._tick()
        model, (index, count) = self._replay.model, self._place
        classes = model.classes if model else ()
        self.timeline.show_content(self.case.spans, classes, self.notebook.marks.bookmarks)
        if self.blanker.isVisible():
            self.keep_saying("Drag to blank; click to undo")
        else:
            self.keep_saying(f"Case {index + 1} of {count}" if count > 1 else "")

    def _show_controls(self) -> None:
        self._button_words[Action.PAUSE] = "Play" if self._replay.playback.paused else "Pause"
        super()._show_controls()

    def _warnings(self) -> list[str]:
        failure = self._replay.failure or self.case.scan_failure or ""
        return [self._model_problem, failure, *super()._warnings()]

    def _pause_at(self, time: float) -> None:
        self._replay.playback.pause(True)
        self._replay.seek(time)

    def _go_to_finding(self, direction: int) -> None:
        if (time := next_finding(self.case.spans, self._replay.position, direction)) is not None:
            self._replay.seek(time)
        else:
            self._tell("Still scanning" if self.case.scanning else "No more findings")

    def _leave(self, step: int) -> None:
        index, count = self._place
        if 0 <= index + step < count:
            self.go_to = index + step
            self.close()

    def _toggle_blanking(self) -> None:
        self.blanker.setVisible(self.blank_button.isChecked())
        self._tick()

    def _ask_where_to_report(self) -> None:
        dialog = save_as(self, default_output(self.case.case, "report.html"))
        dialog.fileSelected.connect(lambda name: self.write_report(Path(name)))
