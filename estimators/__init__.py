"""Data in, frozen fitted results out. Knows nothing of the simulators or the service."""
