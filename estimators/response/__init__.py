"""How many drivers obey each message."""
