"""What a user has said of the channels, as an array by node and channel."""

from collections.abc import Sequence

import numpy as np

from motewatch.detect.settings import Settings


def fact_table(
    settings: Settings, fact: str, nodes: Sequence[str], channels: Sequence[str]
) -> np.ndarray:
    """One of the `ChannelFacts` as numbers, with NaN where it is not given."""
    table = np.empty((len(nodes), len(channels)))
    for column, facts in zip(table.T, map(settings.facts_of, channels), strict=True):
        each = map(facts.on, nodes) if facts.nodes else [facts]
        column[:] = np.array([getattr(own, fact) for own in each], float)
    return table


def sensitivities(settings: Settings, nodes: Sequence[str], channels: Sequence[str]) -> np.ndarray:
    own = fact_table(settings, "sensitivity", nodes, channels)
    return settings.sensitivity * np.nan_to_num(own, nan=1)
