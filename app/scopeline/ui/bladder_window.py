"""Bladder volume from a scanner's video output. The pedal takes each view."""

from collections.abc import Sequence

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QDialog, QVBoxLayout, QWidget

from scopeline.actions import Action
from scopeline.overlay.calipers import Caliper
from scopeline.pipeline.live import LivePipeline
from scopeline.pipeline.messages import Frame, View
from scopeline.pipeline.state import State
from scopeline.settings import Settings
from scopeline.studies.bladder.diameters import ScanPlane
from scopeline.studies.bladder.volume import coefficient_words
from scopeline.ui import theme
from scopeline.ui.guided_window import GuidedWindow
from scopeline.ui.key_dialog import KeyDialog
from scopeline.ui.keys import KeyRouter
from scopeline.ui.ruler_dialog import RulerDialog
from scopeline.ui.status_bar import StatusBar
from scopeline.ui.still_view import StillView
from scopeline.workflows.bladder.sitting import Sitting, Taken
from scopeline_calibration.scale import Scale
from scopeline_models.runtime.manifest import RESEARCH_ONLY
from scopeline_models.runtime.segmentation import Segmentation

_PANEL_WIDTH = 340
_FOLLOW_EVERY_MS = 50


class BladderWindow(GuidedWindow):
    def __init__(self, pipeline: LivePipeline, sitting: Sitting, settings: Settings) -> None:
        super().__init__("Bladder volume", pipeline, lambda frame, _: sitting.watch(frame.pixels))
        self.sitting, self._settings = sitting, settings
        self.status, self.notice = StatusBar(), theme.paragraph("notice")
        self.amount, self.details = theme.label("headline"), theme.paragraph("text")
        self.warnings = theme.paragraph("notice")
        self.stills = {plane: StillView(marking=False) for plane in ScanPlane}
        self.captions = {plane: theme.label("caption", plane.title()) for plane in ScanPlane}
        self.take_button = theme.button("Take view", self.take)
        self.picture.calipers = self._calipers
        self._keys = KeyRouter(self.act, self)
        self._shown: dict[ScanPlane, Taken | None] = {}
        self._scaled: tuple[Frame | None, Scale | None] = None, None
        self._follow = QTimer(self)
        self._follow.timeout.connect(self._show_take)
        self._lay_out()

    def start(self) -> None:
        self._use_keys(self._settings)
        super().start()

    def act(self, action: Action) -> None:
        if action in (Action.SNAPSHOT, Action.BOOKMARK):
            self.take()
        elif action is Action.OVERLAY:
            self.pipeline.overlay_on = not self.pipeline.overlay_on
        elif action is Action.FULL_SCREEN and not self.isFullScreen():
            self.showFullScreen()
        elif action in (Action.FULL_SCREEN, Action.LEAVE_FULL_SCREEN):
            self.showNormal()
        elif action is Action.QUIT:
            self.close()

    def take(self) -> None:
        frame = self.presenter.view.frame
        self.sitting.take(frame.pixels if frame else None)
        self._follow.start(_FOLLOW_EVERY_MS)

    def set_scale(self) -> RulerDialog | None:
        if (frame := self.presenter.view.frame) is None:
            return None
        dialog = RulerDialog(
            frame.pixels,
            "STILL PICTURE, NOT LIVE",
            pixel_aspect=self.sitting.pixel_aspect,
            parent=self,
        )
        dialog.accepted.connect(
            lambda: self.sitting.set_ruler(frame.pixels, dialog.marks) if dialog.marks else None
        )
        dialog.open()
        return dialog

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self._keys.stop()
        self._follow.stop()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        super().closeEvent(event)
        self.sitting.close()

    def _lay_out(self) -> None:
        panel = QWidget()
        panel.setFixedWidth(_PANEL_WIDTH)
        side = QVBoxLayout(panel)
        side.setContentsMargins(8, 0, 0, 0)
        for plane, still in self.stills.items():
            side.addWidget(self.captions[plane])
            side.addWidget(still, 1)
        for part in (self.amount, self.details, self.warnings):
            side.addWidget(part)
        self.middle.addWidget(panel)
        buttons = (
            self.take_button,
            theme.button("Start again", self._start_again),
            theme.button("Set scale…", self.set_scale),
            theme.button("Keys…", self._choose_keys),
        )
        for button in buttons:
            self.controls.insertWidget(self.controls.count() - 1, button)
        self.column.insertWidget(0, self.status)
        self.column.addWidget(self.notice)
        self.status.rescale(theme.DESK_SCALE)
        self.style_parts(self.status, self.notice, panel, *buttons)
        caution = self.pipeline.model.caution if self.pipeline.model else ""
        self.notice.setText(f"{caution}  {RESEARCH_ONLY}".strip())

    def _choose_keys(self) -> None:
        dialog = KeyDialog(self._settings, self)
        dialog.saved.connect(self._use_keys)
        dialog.open()

    def _use_keys(self, settings: Settings) -> None:
        self._settings = settings
        self._keys.listen(settings)
        key = self._keys.first_key(Action.SNAPSHOT).replace("&", "&&")
        self.take_button.setText(f"Take view ({key})" if key else "Take view")

    def _start_again(self) -> None:
        self.sitting.start_again()
        self._tick()

    def _show_take(self) -> None:
        if not self.sitting.busy:
            self._follow.stop()
            self._tick()

    def _scale(self) -> Scale | None:
        """Checked on every frame, so that no length is ever drawn at an old depth's scale."""
        frame, scale = self.presenter.view.frame, self.sitting.scale
        if frame is not self._scaled[0]:
            self._scaled = (
                frame,
                scale.scale if frame and scale and scale.fits(frame.pixels) else None,
            )
        return self._scaled[1]

    def _calipers(self, seen: Segmentation) -> Sequence[Caliper]:
        frame = self.presenter.view.frame
        if frame is None or frame.pixels.shape[1::-1] != seen.frame_size:
            return ()
        return self.sitting.calipers(seen, frame.pixels, self._scale())

    def _paint(self, view: View) -> None:
        super()._paint(view)
        self.status.present(view, "Playback" if self.pipeline.address.file else "Live")
        if view.state is State.NO_SCOPE_PICTURE:
            self.status.headline.setText("No ultrasound picture")

    def _show_progress(self) -> str:
        sitting, volume = self.sitting, self.sitting.volume
        step = 2 if sitting.plane is ScanPlane.SAGITTAL else 1
        lead = "Next scan" if len(sitting.taken) == 2 else f"{step} of 2"
        self.advice.setText(f"{lead}: take the {sitting.plane} view")
        for plane, still in self.stills.items():
            if (taken := sitting.taken.get(plane)) is not self._shown.get(plane):
                self._shown[plane] = taken
                still.show_still(taken.thumbnail if taken else None)
                lengths = f": {taken.view.lengths}" if taken else ""
                self.captions[plane].setText(plane.title() + lengths)
        self.amount.setText(volume.amount if volume else " ")
        k = f"k = {coefficient_words(sitting.coefficient)}"
        self.details.setText(f"{volume.sides.capitalize()}\n{k}" if volume else f"\n{k}")
        views = [taken.view for taken in sitting.taken.values()]
        doubts = volume.warnings if volume else [w for view in views for w in view.warnings]
        self.warnings.setText("\n".join(doubts))
        words, trouble = self._scale_words()
        saved = sum(folder is not None for _, folder in sitting.results)
        self.progress.setText(f"{words} · Saved: {saved}")
        return sitting.refusal or trouble

    def _scale_words(self) -> tuple[str, str]:
        """What the scale is, and what is wrong with it."""
        scale, frame = self.sitting.scale, self.presenter.view.frame
        if scale is None:
            return "No scale", "There are no millilitres without a scale; press “Set scale…”."
        scanning = self.presenter.view.state is not State.NO_SCOPE_PICTURE
        if frame and scanning and scale.shape and not scale.fits(frame.pixels):
            return "No scale", "The depth or picture size has changed; press “Set scale…”."
        unwatched = "No ruler is seen, so set the scale again after any change of depth or zoom."
        return f"{scale.scale}, {scale.source.words}", unwatched * bool(
            scale.shape and not scale.ruler
        )
