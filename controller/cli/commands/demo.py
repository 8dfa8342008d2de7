"""`curbwise demo`."""

from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import StepMinutes

commands = typer.Typer()


@command(commands)
def demo(
    pace: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Real seconds for each 15 minutes.")] = 4.0,
    hours: Annotated[float, typer.Option(min=0.25, max=720, metavar="N", help="Simulated hours to run for.")] = 336,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another seed brings other drivers.")] = 1,
    step_minutes: Annotated[StepMinutes, typer.Option(help="How often it decides.")] = "1",
) -> None:
    """Watch it run a simulated airport. Nothing needs setting up.

    It is the real service with a broker of its own on loopback, and it leaves no files behind.
    """
    from controller.demo.show import run_demo

    run_demo(pace, hours, seed, int(step_minutes))
