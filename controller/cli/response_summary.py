"""The fitted response, as `curbwise fit` prints it."""

from typing import Any

from controller.cli.output import print_table, say
from estimators.response.posterior import Convergence, Response
from estimators.vocabulary import DIVERSIONS


def response_document(response: Response) -> dict[str, Any]:
    return {message: fitted.document(message) for message, fitted in zip(DIVERSIONS, response.messages, strict=True)}


def print_response(response: Response) -> None:
    messages = dict(zip(DIVERSIONS, response.messages, strict=True))
    print_table(
        "Driver response (with 90% intervals)",
        ("", "Drivers who obey", "Vehicles per 15 min", "Hours of evidence"),
        [
            (
                message.label,
                f"{m.rate:.1%}",
                f"{m.vehicles:.1f}",
                "none: prior" if m.is_prior else f"{m.hours_lit:,.0f}",
            )
            for message, m in messages.items()
        ],
    )
    for message, fitted in messages.items():
        if caveat := fitted.caveat(message):
            say(caveat)
    if checks := [fitted.convergence for fitted in response.messages if fitted.convergence]:
        say(f"Sampling converged: {Convergence.worst(checks)}.")
