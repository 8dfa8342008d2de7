"""`python -m simulators.terminal.defaults` renews the shipped curb profiles after a change to the built-in terminal."""

from estimators.demand.curb_profiles import DEFAULT_PROFILES, CurbProfiles
from simulators.terminal.layout import Terminal, load_terminal
from simulators.terminal.parties import Mix, load_network
from simulators.terminal.run import profiles_to_save, simulate
from simulators.terminal.schedule import example_day


def example_profiles(terminal: Terminal, days: int, seed: int = 0) -> CurbProfiles:
    summary = simulate(example_day().repeated(days), terminal, Mix.of(load_network()), seed)
    return profiles_to_save(summary)


if __name__ == "__main__":
    example_profiles(load_terminal(), days=100).save(DEFAULT_PROFILES)
