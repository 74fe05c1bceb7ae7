"""Learning a model from readings that have no labels and may hold faults."""
