"""The network's clock, and readings that are out of step with it."""
