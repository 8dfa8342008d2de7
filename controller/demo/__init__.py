"""The real service on a simulated airport."""
