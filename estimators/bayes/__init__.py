"""Discrete Bayesian networks: exact inference, and learning from answers with gaps."""
