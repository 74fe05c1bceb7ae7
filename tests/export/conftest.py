import numpy as np
import polars as pl
import pytest

import motewatch


@pytest.fixture(scope="session", autouse=True)
def toolchains(program):
    for name in "gcc", "g++", "avr-gcc", "simavr", "arm-none-eabi-gcc", "qemu-system-arm":
        program(name)


@pytest.fixture(scope="session")
def weather():
    """Makes a log of correlated, quantised channels, with a fault of every kind after row 3000."""

    def make(channels=3, base=20.0, rows=5000):
        random, minutes = np.random.default_rng(channels), np.arange(rows)
        day = 3 * np.sin(minutes / 1440 * 2 * np.pi)[:, None]
        values = day + random.normal(0, 0.15, (rows, channels))
        values[3100, 0] += 9
        values[3200:3400, 0] = values[3200, 0]
        values[3500:3600, -1] += random.normal(0, 3, 100)
        values[3700:3800, 0] += 25
        values[4100:4400, -1] += np.linspace(0, 30, 300)
        values[4600:4610, 0] = values[4605:4615, -1] = np.nan
        columns = {f"c{i}": np.round(base + column, 1) for i, column in enumerate(values.T)}
        times = 1.7e9 + 60.25 * minutes + 21 * 86_400 * (minutes > 4800)
        return pl.DataFrame({"time": (times * 1e6).astype("datetime64[us]"), **columns})

    return make


@pytest.fixture(scope="session")
def scanned(weather):
    return motewatch.scan(weather(), as_mote=True)
