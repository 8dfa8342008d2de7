"""What a fit ends with."""

from typing import Any

from controller.cli.output import print_table, say
from controller.cli.response_summary import print_response, response_document
from controller.site import Site
from estimators.congestion import MIN_READINGS, Basis, SpeedFlowCurve
from estimators.demand.fit import MIN_DAYS
from estimators.local_time import date_and_time, iso
from estimators.site_model import SiteModel
from estimators.vocabulary import ROADWAYS, Roadway

_FIGURES = ("free_flow_speed", "critical_speed", "capacity")


def fit_document(site: Site, model: SiteModel) -> dict[str, Any]:
    return {
        "from": iso(model.history_start, site.zone),
        "to": iso(model.history_end, site.zone),
        "speed_unit": model.speed_unit,
        "roadways": {
            roadway: {name: getattr(curve, name, None) for name in (*_FIGURES, "basis")}
            | {"note": _note(roadway, curve)}
            for roadway, curve in zip(ROADWAYS, site.each_curve(model), strict=True)
        },
        "response": response_document(model.response),
        "policy": "planner" if model.dynamics else "reactive",
        "queues": {
            roadway: queue.constants | {"jams_seen": queue.jams_seen}
            for roadway, queue in zip(ROADWAYS, model.dynamics.queues if model.dynamics else (), strict=False)
        },
    }


def print_fit(site: Site, model: SiteModel) -> None:
    start, end = date_and_time(model.history_start, site.zone), date_and_time(model.history_end, site.zone)
    say(f"Fitted {site.name} on {start} to {end}.")
    curves = dict(zip(ROADWAYS, site.each_curve(model), strict=True))
    print_table(
        f"Roadways ({model.speed_unit}; vehicles per 15 minutes)",
        ("", "Free-flow speed", "Critical speed", "Capacity"),
        [
            (roadway.label, f"{c.free_flow_speed:.1f}", f"{c.critical_speed:.1f}", f"{c.capacity:,.0f}")
            for roadway, c in curves.items()
            if c
        ],
    )
    for note in filter(None, (_note(roadway, curve) for roadway, curve in curves.items())):
        say(note)
    print_response(model.response)
    _print_dynamics(model)


def _print_dynamics(model: SiteModel) -> None:
    if model.dynamics is None:
        say(f"\nA forecast needs {MIN_DAYS} days of both roadways. Until then the sign only reacts to jams.")
        return
    print_table(
        "Queues (vehicles)",
        ("", "Jams seen", "Served before a jam", "Served in a jam", "Room to the detector"),
        [
            (
                roadway.label,
                f"{queue.jams_seen:,}",
                f"{p.capacity:,.0f}",
                f"{p.capacity * (1 - p.drop):,.0f}",
                f"{p.storage:,.0f}",
            )
            for roadway, queue in zip(ROADWAYS, model.dynamics.queues, strict=True)
            for p in [queue.physics]
        ],
    )
    flights = "the flight schedule, " if model.dynamics.forecaster.uses_flights else ""
    say(f"\nThe forecast uses {flights}the time of week and the recent error.")


def _note(roadway: Roadway, curve: SpeedFlowCurve | None) -> str | None:
    if curve is None:
        return f"{roadway.label} has fewer than {MIN_READINGS} sound readings. The sign stays dark until it has."
    if curve.basis is Basis.NEVER_JAMMED:
        return (
            f"{roadway.label} never jams in this history, so there is no critical speed to learn. It is taken as "
            f"{curve.critical_speed / curve.free_flow_speed:.0%} of free-flow speed, and the capacity is only "
            "the most that was seen."
        )
    return f"{roadway.label}'s critical speed is the configured one." if curve.basis is Basis.CONFIGURED else None
