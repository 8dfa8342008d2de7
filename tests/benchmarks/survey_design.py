"""The design search beside choicedesign's, on Huber and Zwerina's problem with priors (−1, 0, 1).

    python -m tests.benchmarks.survey_design [--quick] [--peer PYTHON]

PYTHON is an interpreter of version 3.12 or later with choicedesign installed. The peer is timed for a fixed number of
iterations, and both sides' designs are scored by curbwise. Times are CPU seconds, without imports.
"""

import argparse
import io
import json
import statistics
import subprocess
import time

import pandas as pd

from estimators.survey.design import Design
from estimators.survey.evaluation import evaluate
from estimators.survey.search import find_design
from tests.support.surveys import huber_zwerina_plan

TARGET = 0.2989
PEER = """
import json, sys, time
from choicedesign.design import EffDesign
from choicedesign.expressions import Attribute, Parameter

seed, iterations = map(int, sys.argv[1:])
columns = {(j, a): Attribute(f"{j}_{a}", [0, 1, 2]) for j in "xyz" for a in "abc"}
worths = {(a, level): Parameter(f"{a}{level}", level - 1.0) for a in "abc" for level in (0, 1)}
utilities = {}
for place, j in enumerate("xyz", 1):
    terms = [b * ((columns[j, a] == level) - (columns[j, a] == 2)) for (a, level), b in worths.items()]
    utilities[place] = sum(terms[1:], terms[0])
started = time.process_time()
problem = EffDesign(X=list(columns.values()), ncs=9)
design, _, error, *_ = problem.optimise(problem.gen_initdesign(seed=seed), utilities, iter_lim=iterations, seed=seed)
print(json.dumps({"seconds": time.process_time() - started, "d_error": error, "design": design.to_csv(index=False)}))
"""


def report(name, runs):
    errors, seconds = zip(*runs, strict=True)
    print(
        f"{name:32} D-error {statistics.median(errors):.4f} ({min(errors):.4f} to {max(errors):.4f}), "
        f"{sum(error <= TARGET for error in errors)} of {len(runs)} at or under {TARGET}, "
        f"{statistics.median(seconds):.2f} s"
    )


def ours(plan, seed, **options):
    started = time.process_time()
    design = find_design(plan, seed, **options)
    seconds = time.process_time() - started
    return evaluate(design).d_error, seconds


def peers(plan, python, seed, iterations):
    printed = subprocess.run([python, "-c", PEER, str(seed), str(iterations)], check=True, capture_output=True).stdout
    result = json.loads(printed.splitlines()[-1])
    error = evaluate(Design.from_frame(plan, pd.read_csv(io.StringIO(result["design"])))).d_error
    assert abs(error - result["d_error"]) < 1e-4, "the two programs disagree on the D-error of one design"
    return error, result["seconds"]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--peer", metavar="PYTHON")
    arguments = parser.parse_args()
    plan, seeds = huber_zwerina_plan(1.0), range(1, 3 if arguments.quick else 8)
    report("curbwise", [ours(plan, seed) for seed in seeds])
    report("curbwise, 5 rounds", [ours(plan, seed, rounds=5) for seed in seeds])
    if arguments.peer:
        for iterations in (1000,) if arguments.quick else (500, 1000, 3000):
            report(
                f"choicedesign, {iterations} iterations", [peers(plan, arguments.peer, s, iterations) for s in seeds]
            )


if __name__ == "__main__":
    main()
