"""Passengers in a terminal, after Ma, Fookes, Kleinschmidt and Yarlagadda (SIMULTECH 2012).

Nobody goes back to an earlier queue, so a whole day's parties are taken through one stage at a time, as arrays,
and no event calendar is needed. Start at `run.py`, then `journeys.py`.
"""
