"""The default simulated airport, as the planner's tests have it."""

from controller.usecases.autopilot import Autopilot
from estimators.response.posterior import Response
from estimators.support.estimate import Estimate
from simulators.scenario.description import Scenario

SCENARIO, DAYS, FITTED_DAYS = Scenario(), 28, 21


def responding(response, rates):
    return Response(
        messages=tuple(
            message.model_copy(
                update={"hours_lit": 50, "rate": Estimate.of([rate]), "rate_draws": ((rate,) * 24,) * 50}
            )
            for message, rate in zip(response.messages, rates, strict=True)
        )
    )


def decide(history, rules, ends):
    autopilot = Autopilot(rules)
    return [autopilot.decide(history, end) for end in ends]
