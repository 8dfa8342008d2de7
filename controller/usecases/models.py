"""A site's model as it is used: what was learned, with what is configured in its place."""

from pathlib import Path

import numpy as np

from controller.config.site import RoadwaySettings
from controller.core.policies.planner import FromFlights, Planner, PlannerSettings
from controller.core.policies.reactive import ReactiveRule
from controller.core.policy import Policy
from controller.core.state import Rules
from controller.storage.site import Site
from estimators.demand.chain import DemandChain, load_chain
from estimators.demand.first_days import from_chain_alone
from estimators.detectors.congestion import Basis, Curves, SpeedFlowCurve
from estimators.domain.history import History
from estimators.domain.vocabulary import MINUTE, WEEK, Instant
from estimators.errors import InputError
from estimators.queue.fit import usual_parameters
from estimators.queue.model import QueueModel
from estimators.response.posterior import Response, prior_response
from estimators.site.model import Dynamics, SiteModel
from estimators.site.trust import CHANCE_LEVELS, Ground, Score, Stance, Trust, earned_trust


def load_model(site: Site, path: Path | None = None) -> SiteModel | None:
    """The one in use, unless `path` names another."""
    path = path or site.model_path
    if not path.exists():
        return None
    try:
        model = SiteModel.load(path)
    except InputError as error:
        raise InputError(f"{error} `curbwise fit` would replace it.") from None
    if model.speed_unit is not site.settings.speed_unit:
        raise InputError(
            f"{path} is in {model.speed_unit}, the site in {site.settings.speed_unit}. "
            "Run `curbwise fit` to replace it."
        )
    if model.timezone not in (None, site.zone.key):
        raise InputError(
            f"{path} learned its times of day in {model.timezone}, but the site is in {site.zone.key}. "
            "Run `curbwise fit` to replace it."
        )
    return model


def each_curve(site: Site, model: SiteModel | None) -> tuple[SpeedFlowCurve | None, SpeedFlowCurve | None]:
    departures, arrivals = model.curves if model else (None, None)
    return _configured(departures, site.settings.departures), _configured(arrivals, site.settings.arrivals)


def site_curves(site: Site, model: SiteModel | None) -> Curves | None:
    """None unless both roadways have one."""
    departures, arrivals = each_curve(site, model)
    return (departures, arrivals) if departures and arrivals else None


def site_dynamics(site: Site, model: SiteModel | None) -> Dynamics | None:
    """What was fitted or, for a site whose roadways are configured, what the mode-choice chain alone gives."""
    capacities = site.settings.departures.capacity, site.settings.arrivals.capacity
    if not site_curves(site, model):
        return None
    if not (model and model.dynamics):
        if not (capacities[0] and capacities[1]):
            return None
        departures, arrivals = (QueueModel.of(usual_parameters(each), 0) for each in (capacities[0], capacities[1]))
        forecaster = from_chain_alone(demand_chain(site))
        return Dynamics(forecaster=forecaster, queues=(departures, arrivals), capacity_known=(True, True))
    queues, known = list(model.dynamics.queues), list(model.dynamics.capacity_known)
    for r, capacity in enumerate(capacities):
        if capacity:
            queues[r] = QueueModel.of(queues[r].parameters._replace(capacity=capacity), queues[r].jams_seen)
            known[r] = True
    return model.dynamics.model_copy(update={"queues": tuple(queues), "capacity_known": tuple(known)})


def site_trust(site: Site, model: SiteModel | None) -> list[Trust]:
    """By roadway."""
    capacities = site.settings.departures.capacity, site.settings.arrivals.capacity
    if not (model and model.dynamics and site_curves(site, model)):
        if all(capacities) and site_curves(site, model):
            return [Trust(Stance.WARNS, Ground.CHAIN_ALONE, CHANCE_LEVELS[1])] * 2
        return [Trust(Stance.REACTS, Ground.NO_MODEL)] * 2
    earned = list(map(_roadway_trust, model.dynamics.capacity_known, capacities, model.scores or (None, None)))
    if model.dynamics.forecaster.uses_flights or model.history_end - model.history_start >= WEEK:
        return earned
    cautious = Trust(Stance.REACTS, Ground.SHORT_HISTORY)
    return [cautious if trust.stance is Stance.PLANS else trust for trust in earned]


def _roadway_trust(capacity_known: bool, configured_capacity: float | None, score: Score | None) -> Trust:
    if not (capacity_known or configured_capacity):
        return Trust(Stance.REACTS, Ground.NO_CAPACITY)
    trust = earned_trust(score)
    return (
        trust._replace(ground=Ground.CONFIGURED) if configured_capacity and trust.ground is Ground.UNTESTED else trust
    )


def site_response(site: Site, model: SiteModel | None) -> Response:
    none = np.zeros((0, 2))
    return (
        model.response if model else prior_response(History(0, site.zone, site.settings.speed_unit, none, none, none))
    )


def site_planner(site: Site, model: SiteModel | None, step_seconds: int) -> Planner | None:
    curves, dynamics, settings = site_curves(site, model), site_dynamics(site, model), site.settings
    if not (curves and dynamics):
        return None
    return Planner(
        dynamics,
        curves,
        site_response(site, model),
        site_trust(site, model),
        PlannerSettings(
            penalty_minutes=settings.diversion_penalty_minutes,
            min_lit_seconds=settings.min_lit_minutes * MINUTE,
            least_saving_hours=settings.least_saving_hours,
            step_seconds=step_seconds,
        ),
    )


def site_rules(site: Site, model: SiteModel | None) -> Rules:
    policy: Policy = ReactiveRule()
    if planner := site_planner(site, model, site.step_seconds):
        planner.warm_up(site.zone, site.settings.speed_unit)
        policy = planner if model and model.dynamics else FromFlights(planner)
    return Rules(site.zone, site_curves(site, model), policy, site.settings.min_lit_minutes * MINUTE, site.step_seconds)


def demand_chain(site: Site) -> DemandChain:
    """The site's own trip rates and curb profiles where it has them, else the built-in ones."""
    return load_chain(site.trip_rates_path, site.curb_profiles_path)


def _configured(learned: SpeedFlowCurve | None, settings: RoadwaySettings) -> SpeedFlowCurve | None:
    given = settings.model_dump(exclude_none=True)
    if learned is None:
        complete = len(given) == len(RoadwaySettings.model_fields)
        return SpeedFlowCurve(basis=Basis.CONFIGURED, **given) if complete else None
    if settings.critical_speed:
        given["basis"] = Basis.CONFIGURED
    return learned.model_copy(update=given)


def trial_model(site: Site, start: Instant) -> SiteModel | None:
    """The last trial fit, if it has seen nothing from `start` on."""
    trial = load_model(site, site.trial_model_path)
    return trial if trial and trial.history_end <= start else None
