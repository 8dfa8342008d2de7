"""The long-running service. `controller/app/wiring.py` shows how its parts fit together."""
