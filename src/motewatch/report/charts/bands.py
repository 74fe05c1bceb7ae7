"""The band that charts draw behind a channel."""

import numpy as np

from motewatch.detect.model import Model


def leeways(model: Model) -> np.ndarray:
    """About how far each node's channels may lie from what its neighbours predict.

    NaN where they predict nothing. A chart then shows the channel's usual range instead, since
    what is expected of a lone sensor follows its own readings.
    """
    profiles = model.profiles
    together = np.isfinite(profiles["apart"]) & (model.links["misfit"] > 0).any(axis=1)
    together &= profiles["interval"] > 0
    return np.where(together, profiles["apart"], np.nan)


def usual_ranges(model: Model) -> np.ndarray:
    """The least and greatest healthy value of each node's channels; NaN if there is no range."""
    profiles = model.profiles
    ranges = np.stack([profiles["low"], profiles["high"]], axis=-1)
    known = (profiles["interval"] > 0) & np.isfinite(ranges).all(axis=-1)
    return np.where(known[..., None], ranges, np.nan)
