"""Measurements that are too long or too noisy for CI. Run one with `python -m tests.benchmarks.NAME`."""
