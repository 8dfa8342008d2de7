"""`curbwise demo`."""

from typing import Annotated

import typer


def demo(
    pace: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Real seconds for each 15 minutes.")] = 4.0,
    hours: Annotated[float, typer.Option(min=0.25, max=720, metavar="N", help="Simulated hours to run for.")] = 336,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another seed brings other drivers.")] = 1,
) -> None:
    """Run everything on a simulated airport, with no set-up.

    It is the real service with a broker of its own on loopback, and it leaves no files behind.
    """
    from controller.demo.show import run_demo

    run_demo(pace, hours, seed)


def register(app: typer.Typer) -> None:
    app.command()(demo)
