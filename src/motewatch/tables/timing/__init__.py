"""Finding a log's clock, and turning its cells into times."""
