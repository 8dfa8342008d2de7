"""Every benchmark in turn. A peer that is not named is left out of its comparison.

python -m tests.benchmarks [NAME ...] [--quick] [--xlogit PYTHON] [--larch PYTHON] [--biogeme PYTHON]
                           [--choicedesign PYTHON] [--packages FOLDER]

Each peer is installed in an environment of its own, and is named by that environment's Python. SimPy and
LightGBM are looked for on PYTHONPATH. FOLDER holds the data that `forecast` names.
"""

import argparse
import subprocess
import sys
import time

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
load --step-minutes 1 --only drain --only year --days 25
feeds
flights
faults
faults --step-minutes 1
choice
survey_design
survey_recovery
terminal
"""
WITHOUT_QUICK = ("real_roads", "week")
PEER_OPTIONS = {
    "forecast": {"packages": "--packages"},
    "choice": {"xlogit": "--xlogit", "larch": "--larch", "biogeme": "--biogeme"},
    "survey_design": {"choicedesign": "--peer"},
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("names", nargs="*", metavar="NAME", help="such as load or faults. Default: all")
parser.add_argument("--quick", action="store_true")
for peers in PEER_OPTIONS.values():
    for peer in peers:
        parser.add_argument(f"--{peer}", metavar="FOLDER" if peer == "packages" else "PYTHON")
options, lines, seconds, failed = vars(parser.parse_intermixed_args()), BENCHMARKS.strip().splitlines(), {}, []
known = list(dict.fromkeys(line.split()[0] for line in lines))
if unknown := [name for name in options["names"] if name not in known]:
    parser.error(f"there is no benchmark named {unknown[0]}. They are: {', '.join(known)}")
for line in lines:
    name, *flags = line.split()
    if name not in (options["names"] or known):
        continue
    flags += [f"{flag}={options[peer]}" for peer, flag in PEER_OPTIONS.get(name, {}).items() if options[peer]]
    print(f"\n## {line}\n", flush=True)
    quick = options["quick"] and name not in WITHOUT_QUICK
    began = time.monotonic()
    if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{name}", *flags, *["--quick"] * quick]):
        failed.append(line)
    seconds[line] = time.monotonic() - began
    print(f"\nIt took {seconds[line]:.0f} s.", flush=True)
print("\n## Wall seconds\n")
for line, taken in (seconds | {"in all": sum(seconds.values())}).items():
    print(f"{taken:7.0f}  {line}{' (failed)' * (line in failed)}")
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
