"""Numbers in, numbers out. The unit is the scenario. scipy is imported late: it costs more than a cached run."""
