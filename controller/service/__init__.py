"""The long-running service. `wiring.py` shows how its parts fit together."""
