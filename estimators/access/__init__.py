"""Ground access: from seats flown to parties, to modes, to vehicles on each roadway."""
