"""`python -m simulators.terminal.defaults` renews the shipped curb profiles after a change to the built-in terminal."""

import numpy as np

from estimators.demand.curb_profiles import DEFAULT_PROFILES, CurbProfiles
from simulators.terminal.layout import Terminal, load_terminal
from simulators.terminal.parties import Mix, load_network
from simulators.terminal.run import as_profiles, curb_counts, walk_through
from simulators.terminal.schedule import example_day


def example_profiles(terminal: Terminal, days: int, seed: int = 0) -> CurbProfiles:
    batches = walk_through(example_day().repeated(days), terminal, Mix.of(load_network()), seed)
    return CurbProfiles.model_validate(as_profiles(np.sum([curb_counts(batch) for batch in batches], axis=0)))


if __name__ == "__main__":
    example_profiles(load_terminal(), days=100).save(DEFAULT_PROFILES)
