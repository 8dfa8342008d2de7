"""How often the 90% intervals hold the planted penalties, over simulated surveys of 300 people.

python -m tests.benchmarks.survey_recovery [--quick]
"""

import sys

import numpy as np

from estimators.survey import Plan, analyse, example_path, find_design, simulate_answers
from tests.support.surveys import PLANTED


def main():
    surveys = 20 if "--quick" in sys.argv else 200
    design = find_design(Plan.load(example_path("transfers")))
    found = [analyse(design, simulate_answers(design, 300, seed), draws=100).penalties for seed in range(surveys)]
    for name, planted in PLANTED.items():
        means = [one[name].mean for one in found]
        held = sum(one[name].low < planted < one[name].high for one in found)
        print(f"{name:24} planted {planted:4}, mean estimate {np.mean(means):5.2f}, held in {held} of {surveys}")


if __name__ == "__main__":
    main()
