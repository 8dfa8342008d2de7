"""Files as people really save them. Every table that curbwise reads comes in through `table.py`."""
