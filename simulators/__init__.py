"""Worlds for a policy to run in. Knows nothing of the service: a policy is handed in."""
