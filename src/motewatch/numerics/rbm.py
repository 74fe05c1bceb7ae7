"""Contrastive divergence for one restricted Boltzmann machine, on BLAS in float32."""

import numpy as np

from motewatch.numerics.jit import inlined, vectorised

_MOMENTUM = np.float32(0.8)
_HALF = np.float32(0.5)


@inlined
def _sigmoid(x: np.float32) -> np.float32:
    """(1 + tanh(x/2)) / 2 by Lambert's continued fraction: within 1e-4, and it vectorises."""
    t = min(max(_HALF * x, np.float32(-4.97)), np.float32(4.97))
    s = t * t
    above = np.float32(135135) + s * (np.float32(17325) + s * (np.float32(378) + s))
    below = np.float32(135135) + s * (
        np.float32(62370) + s * (np.float32(3150) + s * np.float32(28))
    )
    return _HALF + _HALF * t * above / below


@vectorised
def _activate(units: np.ndarray, bias: np.ndarray, squash: bool) -> None:
    for i in range(len(units)):
        for j in range(len(bias)):
            units[i, j] += bias[j]
    if squash:
        flat = units.reshape(-1)
        for k in range(len(flat)):
            flat[k] = _sigmoid(flat[k])


@vectorised
def contrast_epoch(
    rows: np.ndarray,
    order: np.ndarray,
    chance: np.ndarray,
    weights: np.ndarray,
    hidden_bias: np.ndarray,
    visible_bias: np.ndarray,
    velocity: np.ndarray,
    batch: int,
    rate: float,
    binary: bool,
) -> None:
    """One pass of CD-1 over `rows[order]`, in whole batches, updating the parameters in place.

    `weights` is visible × hidden, and `chance` holds a uniform draw for each hidden unit of each
    row. Visible units are Bernoulli if `binary`, or else Gaussian with unit variance.
    """
    n_visible, n_hidden = weights.shape
    # The data lies above its reconstruction, so that v₀ᵀh₀ − v₁ᵀh₁ is a single product.
    visible = np.empty((2 * batch, n_visible), np.float32)
    hidden = np.empty((2 * batch, n_hidden), np.float32)
    gradient = np.empty((n_visible, n_hidden), np.float32)
    v0, v1, h0, h1 = visible[:batch], visible[batch:], hidden[:batch], hidden[batch:]
    flat_weights, flat_velocity = weights.reshape(-1), velocity.reshape(-1)
    flat_gradient = gradient.reshape(-1)
    step = np.float32(rate / batch)
    for start in range(0, len(order) - batch + 1, batch):
        for i in range(batch):
            row = rows[order[start + i]]
            for j in range(n_visible):
                v0[i, j] = row[j]
        np.dot(v0, weights, h0)
        _activate(h0, hidden_bias, True)
        for i in range(batch):
            draws = chance[start + i]
            for j in range(n_hidden):
                h1[i, j] = np.float32(draws[j] < h0[i, j])
        np.dot(h1, weights.T, v1)
        _activate(v1, visible_bias, binary)
        np.dot(v1, weights, h1)
        _activate(h1, hidden_bias, True)
        for i in range(batch):
            for j in range(n_hidden):
                h1[i, j] = -h1[i, j]
                hidden_bias[j] += step * (h0[i, j] + h1[i, j])
            for j in range(n_visible):
                visible_bias[j] += step * (v0[i, j] - v1[i, j])
        np.dot(visible.T, hidden, gradient)
        for k in range(len(flat_weights)):
            flat_velocity[k] = _MOMENTUM * flat_velocity[k] + step * flat_gradient[k]
            flat_weights[k] += flat_velocity[k]
