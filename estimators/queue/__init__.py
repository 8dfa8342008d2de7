"""The queue at each curb: its model, what the detectors reveal of it, and its fit."""
