"""A scan's readings, as the boards take them."""

import numpy as np
import polars as pl


def readings_of(result, node):
    """One node's rows in time order, with their times and values."""
    rows = result.readings.filter(pl.col("node") == node).sort("time", maintain_order=True)
    times = rows["time"].to_physical().to_numpy() / (1e6 if result.model.clock else 1)
    return rows, times, rows.select(result.model.channels).to_numpy().astype(np.float64)
