"""A deep belief network: restricted Boltzmann machines, each trained on the one below."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motewatch.boundary import Boundary, Centre, Sigmoid
from motewatch.errors import InputError
from motewatch.numerics.features import scaled
from motewatch.numerics.rbm import contrast_epoch
from motewatch.training.widths import choose_widths

CLIP = 5.0  # in scales: a wilder training value would swamp its batch's gradient
_GAUSSIAN_RATE = 0.05  # unbounded units need a share of the rate that binary ones take


class Schedule(NamedTuple):
    """The network's shape and how it is trained; see `DeepBeliefNetwork`."""

    hidden_sizes: Sequence[int] | None = None
    n_epochs: int = 10
    batch_size: int = 32
    learning_rate: float = 0.1


def column_scaling(
    X: np.ndarray, binary: bool, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The shift and scale to [0, 1] for binary visible units, or to unit spread for Gaussian."""
    if not binary:
        return choose_widths(X, weights=weights)[:2]
    span = np.ptp(X, axis=0)
    return X.min(axis=0), np.where(span > 0, span, 1.0)


def fit_belief_network(
    X: np.ndarray, schedule: Schedule, *, binary: bool = False, seed: int = 0
) -> Boundary:
    """The trained network, as a boundary of no radius whose `features` are the rows' codes."""
    shift, scale = column_scaling(X, binary)
    layers, codes = train_layers(
        scaled(X, shift, scale), schedule, binary, np.random.default_rng(seed)
    )
    return Boundary(shift, scale, layers, Centre(codes.mean(axis=0)), 0.0)


def train_layers(
    rows: np.ndarray, schedule: Schedule, binary: bool, random: np.random.Generator
) -> tuple[tuple[Sigmoid, ...], np.ndarray]:
    """Train greedily on scaled rows. Returns the layers, and the last one's output."""
    rows = np.clip(rows, -CLIP, CLIP, order="C")
    layers: list[Sigmoid] = []
    for size in schedule.hidden_sizes or _default_sizes(*rows.shape):
        layers.append(_train_machine(rows, size, schedule, binary or bool(layers), random))
        rows = layers[-1].apply(rows, rows)
    return tuple(layers), rows


def _default_sizes(count: int, columns: int) -> tuple[int, int]:
    """A code too short to copy the columns or to memorise the rows."""
    code = max(min(columns // 2, count // 20, 16), 1)
    return 2 * code, code


def _train_machine(
    rows: np.ndarray, size: int, schedule: Schedule, binary: bool, random: np.random.Generator
) -> Sigmoid:
    count, columns = rows.shape
    visible = rows.astype(np.float32)
    weights = random.standard_normal((columns, size), np.float32)
    weights *= (1 if binary else 0.1) / columns**0.5
    hidden_bias, visible_bias = np.zeros(size, np.float32), np.zeros(columns, np.float32)
    state = weights, hidden_bias, visible_bias, np.zeros_like(weights)
    batch = min(int(schedule.batch_size), count)
    rate = float(schedule.learning_rate) * (1.0 if binary else _GAUSSIAN_RATE)
    # One set of draws serves all epochs: each shuffle deals it to other rows.
    chance = random.random((count, size), np.float32)
    for _ in range(schedule.n_epochs):
        contrast_epoch(visible, random.permutation(count), chance, *state, batch, rate, binary)
    if not np.isfinite(weights).all():
        raise InputError("the network's training diverged: lower learning_rate")
    return Sigmoid(weights.astype(np.float64), hidden_bias.astype(np.float64))
