"""The default simulated airport's history, early enough that none of it is refused for lying in the future."""

FIRST_DAY = "2024-03-25"


def simulate_history(home, days, step_minutes=15):
    """Writes readings.csv, signs.csv and flights.csv."""
    scenario = home.write("scenario.toml", f"first_day = {FIRST_DAY}\n")
    home.run(
        "simulate", "airport", "--scenario", scenario, "--days", days, "--step-minutes", step_minutes, "--out", "."
    )
