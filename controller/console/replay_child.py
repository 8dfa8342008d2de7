"""The process in which the console replays: a pickled site and period in, a report as JSON out.

It imports nothing heavy until it has lowered its own priority.
"""

import json
import os
import pickle
import sys
from dataclasses import asdict

from estimators.errors import CurbwiseError


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(19)
    from controller.reports.replay import replay_report

    # The pipe comes from the service that started this process.
    site, start, end = pickle.load(sys.stdin.buffer)
    try:
        json.dump({"report": asdict(replay_report(site, start, end))}, sys.stdout)
    except CurbwiseError as error:
        json.dump({"error": str(error)}, sys.stdout)


if __name__ == "__main__":
    main()
