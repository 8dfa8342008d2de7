"""Watches one site's model file and detectors, and keeps their alarms true."""

from contextlib import suppress

from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from estimators.detectors import Fault, find_faults
from estimators.errors import InputError
from estimators.history import History
from estimators.vocabulary import ROADWAYS, Roadway


class SiteWatch:
    def __init__(self, runner: SiteRunner, alarms: Alarms) -> None:
        self._runner, self._alarms, self._name = runner, alarms, runner.site.name
        self._model_stamp: tuple[int, int, int] | None = None
        self._judged: History | None = None
        self._faults = [Fault.NONE, Fault.NONE]
        self.take_up_model()

    def take_up_model(self) -> None:
        """Whoever fitted it. A damaged file leaves the last good model in use."""
        stamp = None
        with suppress(OSError):
            status = self._runner.site.model_path.stat()
            stamp = status.st_ino, status.st_mtime_ns, status.st_size
        if stamp and stamp != self._model_stamp:
            self._model_stamp = stamp
            try:
                self._runner.use_model(self._runner.site.load_model())
                self._alarms.clear(self._name, "model")
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else f"The model cannot be used: {error!r}."
                self._alarms.raise_(self._name, "model", "model_damaged", cause)

    def report(self) -> None:
        runner = self._runner
        if runner.recent is not None and runner.recent is not self._judged:
            self._judged = runner.recent
            self._faults = [Fault(fault) for fault in find_faults(self._judged, runner.rules.curves)[-1]]
        for roadway in ROADWAYS:
            if trouble := self._trouble(roadway):
                detail = f"The {roadway.label} detector {trouble[1]}."
                self._alarms.raise_(self._name, "detector", trouble[0], detail, roadway.value)
            else:
                self._alarms.clear(self._name, "detector", roadway.value)
        if runner.failure:
            detail = f"The last interval could not be decided, so automation keeps the sign dark: {runner.failure}."
            self._alarms.raise_(self._name, "model", "decision_failed", detail, "decision")
        else:
            self._alarms.clear(self._name, "model", "decision")

    def _trouble(self, roadway: Roadway) -> tuple[str, str] | None:
        if roadway in self._runner.orders.out_of_service:  # somebody knows already
            return None
        if wrong := self._runner.intake.detector_clocks.wrong.get(roadway):
            return "detector_clock", wrong
        fault = self._faults[roadway.column]
        return (f"detector_{fault.name.lower()}", fault.phrase) if fault else None
