"""Watches one site's model file, detectors and `shown` topic, and raises and clears their alarms."""

from contextlib import suppress

from controller.core.alarms import AlarmKind, Part
from controller.core.guards import present_fault
from controller.core.reasons import SpeedsUnknown
from controller.service import revisions
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from controller.service.sign_watch import watch_override, watch_shown
from controller.usecases.models import load_model
from estimators.detectors.faults import Fault, find_faults, lacks_speeds
from estimators.domain.history import History
from estimators.domain.vocabulary import ROADWAYS, Roadway
from estimators.errors import InputError

_FAULT_ALARMS = {
    Fault.SILENT: AlarmKind.DETECTOR_SILENT,
    Fault.PATCHY: AlarmKind.DETECTOR_SILENT,
    Fault.IMPOSSIBLE: AlarmKind.DETECTOR_IMPOSSIBLE,
    Fault.ZEROS: AlarmKind.DETECTOR_ZEROS,
    Fault.FROZEN: AlarmKind.DETECTOR_FROZEN,
    Fault.FLOW_STUCK: AlarmKind.DETECTOR_FROZEN,
    Fault.SPEED_STUCK: AlarmKind.DETECTOR_FROZEN,
    Fault.IN_KMH: AlarmKind.DETECTOR_UNIT,
    Fault.IN_MPH: AlarmKind.DETECTOR_UNIT,
}


class SiteWatch:
    def __init__(self, runner: SiteRunner, alarms: Alarms) -> None:
        self._runner, self._alarms, self._name = runner, alarms, runner.site.name
        self._model_stamp: tuple[int, int, int] | None = None
        self._judged: History | None = None
        self._asked_again = False
        self._faults = [Fault.NONE, Fault.NONE]
        self._lacks_speeds = [False, False]
        self.take_up_model()

    def take_up_model(self) -> None:
        """Loads the model file when it has changed, whoever fitted it. A damaged one leaves the last model in use."""
        stamp = None
        with suppress(OSError):
            status = self._runner.site.model_path.stat()
            stamp = status.st_ino, status.st_mtime_ns, status.st_size
        if stamp and stamp != self._model_stamp:
            self._model_stamp = stamp
            try:
                self._runner.use_model(load_model(self._runner.site))
                self._alarms.clear(self._name, Part.MODEL)
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else f"The model cannot be used: {error!r}."
                self._alarms.raise_(self._name, AlarmKind.MODEL_DAMAGED, cause)

    def report(self) -> None:
        runner = self._runner
        if runner.recent is not None and runner.recent is not self._judged:
            self._judged = runner.recent
            faults = find_faults(self._judged, runner.rules.curves)
            self._faults = [present_fault(faults, self._judged.steps, r) for r in (0, 1)]
            self._lacks_speeds = [lacks_speeds(self._judged, roadway) for roadway in ROADWAYS]
        for roadway in ROADWAYS:
            self._report_detector(roadway)
        self._use_first_speeds()
        watch_override(runner, self._alarms)
        with suppress(TimeoutError):  # it is looked at again in a moment
            watch_shown(runner, self._alarms)
        if runner.failure:
            detail = f"The last interval could not be decided, so automation keeps the sign dark: {runner.failure}."
            self._alarms.raise_(self._name, AlarmKind.DECISION_FAILED, detail, "decision")
        elif self._judged is not None:
            self._alarms.clear(self._name, Part.MODEL, "decision")

    def _use_first_speeds(self) -> None:
        """A first fit does not wait for the next step."""
        runner, advice = self._runner, self._runner.state.advice
        if not self._asked_again and runner.rules.curves and advice and advice.reason.name == SpeedsUnknown.name:
            with runner.borrow_journal() as journal, journal.transaction():
                revisions.ask_again(journal)
            self._asked_again = True

    def _report_detector(self, roadway: Roadway) -> None:
        out_of_service = roadway in self._runner.orders.out_of_service
        if not out_of_service and (trouble := self._trouble(roadway)):
            kind, phrase = trouble
            self._alarms.raise_(self._name, kind, f"The {roadway.label} detector {phrase}.", roadway.value)
        elif out_of_service or self._judged is not None:
            self._alarms.clear(self._name, Part.DETECTOR, roadway.value)

    def _trouble(self, roadway: Roadway) -> tuple[AlarmKind, str] | None:
        """The worst trouble's kind of alarm, and a phrase that follows the detector's name."""
        fault, clocks = self._faults[roadway.column], self._runner.intake.detector_clocks
        if wrong := clocks.wrong.get(roadway):
            return AlarmKind.DETECTOR_CLOCK, wrong
        if self._judged is None:  # an alarm from before a restart stands until an interval has been judged
            return None
        if fault:
            return _FAULT_ALARMS[fault], fault.phrase
        if self._lacks_speeds[roadway.column]:
            return AlarmKind.DETECTOR_NO_SPEED, "counts vehicles but sends no speed"
        if skew := clocks.skew(roadway):
            off = f"{abs(skew)} seconds {'after' if skew > 0 else 'before'} {clocks.mark}"
            return (
                AlarmKind.DETECTOR_CLOCK_SKEW,
                f"stamps its readings {off}. They are used, but its clock is off",
            )
        return None
