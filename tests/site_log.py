"""A small healthy network, and ways to spoil it and to write notes on it."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

DAY_ONE = datetime(2024, 5, 1)


class Site:
    """Five healthy nodes that share their weather: 12 days at 10 minutes."""

    def __init__(self):
        rng, hours = np.random.default_rng(5), np.arange(12 * 144) / 6
        weather = np.convolve(rng.normal(size=len(hours) + 35), np.hanning(36), "valid") / 4
        warmth = 4 * np.sin(hours * np.pi / 12) + weather
        self.log = pl.concat(
            pl.DataFrame(
                {
                    "time": [DAY_ONE + timedelta(minutes=10 * k) for k in range(len(hours))],
                    "node": f"n{node}",
                    "temp": (15 + node / 2 + warmth + rng.normal(0, 0.05, len(hours))).round(2),
                    "hum": (60 - 2 * warmth + rng.normal(0, 0.2, len(hours))).round(1),
                }
            )
            for node in range(5)
        )

    @staticmethod
    def at(days):
        return DAY_ONE + timedelta(minutes=10 * round(144 * days))

    def during(self, node, start, end=99):
        return (pl.col("node") == node) & pl.col("time").is_between(self.at(start), self.at(end))

    def changed(self, log, where, **columns):
        return log.with_columns(
            pl.when(where).then(value).otherwise(name).alias(name)
            for name, value in columns.items()
        )

    def note(self, action, node, channel, start, end=None, **rest):
        times = {"start": self.at(start), "end": end and self.at(end)}
        return {"node": node, "channel": channel, "action": action} | times | rest

    def days(self):
        return (pl.col("time") - DAY_ONE).dt.total_minutes() / 1440


site = Site()
