"""Recovers a response planted in real I-10 detector data, and none where none is planted."""

import argparse

from estimators.domain.vocabulary import DIVERSIONS
from tests.support.public_data import DATA
from tests.support.sign_histories import fitted, interstate, plant


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    held = []
    for seed, shift_hours in enumerate((6,) if parser.parse_args().quick else (3, 6, 9, 12, -4)):
        for rates in ((0, 0), (0.08, 0.04)):
            history, truths = plant(interstate(DATA, shift_hours), rates, seed)
            for message, found, truth in zip(DIVERSIONS, fitted(history).messages, truths, strict=True):
                held.append(found.vehicles.low <= truth <= found.vehicles.high)
                print(f"shift {shift_hours:3} h  {message:15} planted {truth:5.1f}  found {found.vehicles:.1f}")
    print(f"{sum(held)} of {len(held)} intervals hold the truth")


if __name__ == "__main__":
    main()
