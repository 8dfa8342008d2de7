"""Every benchmark in turn. A peer that is not named is left out of its comparison.

python -m tests.benchmarks [--quick] [--xlogit PYTHON] [--larch PYTHON] [--biogeme PYTHON] [--choicedesign PYTHON]

Each peer is installed in an environment of its own, and is named by that environment's Python. SimPy and
LightGBM are looked for on PYTHONPATH.
"""

import argparse
import subprocess
import sys

BENCHMARKS = """
interfaces
control --days 7
control --scenario long-ramp --days 7
control --scenario regional --days 7
control --scenario irregular --days 7
control --engine sumo
one_minute --engine sumo
incidents
mode_shift
mode_shift --no-flights
real_roads
what_if
forecast
response_coverage
response_changes
response_own_history
response_planted
published_regression
detectors
console
week
notifications
load
feeds
flights
faults
choice
survey_design
survey_recovery
terminal
"""
PEER_OPTIONS = {
    "forecast": {"packages": "--packages"},
    "choice": {"xlogit": "--xlogit", "larch": "--larch", "biogeme": "--biogeme"},
    "survey_design": {"choicedesign": "--peer"},
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--quick", action="store_true")
for peers in PEER_OPTIONS.values():
    for peer in peers:
        parser.add_argument(f"--{peer}", metavar="FOLDER" if peer == "packages" else "PYTHON")
options, failed = vars(parser.parse_args()), []
for line in BENCHMARKS.strip().splitlines():
    name, *flags = line.split()
    flags += [f"{flag}={options[peer]}" for peer, flag in PEER_OPTIONS.get(name, {}).items() if options[peer]]
    print(f"\n## {line}\n", flush=True)
    if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{name}", *flags, *["--quick"] * options["quick"]]):
        failed.append(line)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
