"""Walks a schedule's passengers through a terminal."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from controller.files.terminal_routes import RouteWriter
from controller.files.terminal_schedule import as_schedule
from controller.storage.installed_loads import installed_loads
from controller.usecases.progress import Announce, Warn
from controller.usecases.schedules import ScheduleSource
from estimators.bayes.network import Network
from simulators.terminal.layout import load_terminal
from simulators.terminal.parties import Mix, load_network
from simulators.terminal.run import profiles_to_save, simulate
from simulators.terminal.summary import Summary


@dataclass(frozen=True)
class TerminalRun(ScheduleSource):
    layouts: Sequence[Path]
    network: Path | None
    seed: int
    routes: Path | None
    save: bool
    """Whether the curb profiles become the site's."""


def simulate_terminal(run: TerminalRun, announce: Announce, warn: Warn) -> tuple[Summary, Network]:
    loads = installed_loads(run.site) if run.site else None
    terminal, network = load_terminal(*run.layouts, loads=loads), load_network(run.network)
    mix, schedule, routes = Mix.of(network), as_schedule(*run.read(warn)), run.routes
    announce(f"Simulating {len(schedule):,} flights")
    with ExitStack() as files:

        @cache
        def writer(path: Path) -> RouteWriter:
            """Opened at the first journeys, so that a refused run leaves an earlier file as it was."""
            return RouteWriter(files.enter_context(path.open("w", encoding="utf-8", newline="")), mix)

        summary = simulate(
            schedule, terminal, mix, run.seed, (lambda batch: writer(routes).write(batch)) if routes else None
        )
    if run.save and run.site:
        run.site.folder.mkdir(parents=True, exist_ok=True)
        profiles_to_save(summary).save(run.site.curb_profiles_path)
    return summary, network
