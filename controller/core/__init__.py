"""The decision core: no socket, clock, file or global random state. Start reading at `step.py`."""
