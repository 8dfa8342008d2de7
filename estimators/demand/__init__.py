"""How many vehicles will want each roadway."""
