"""A quarter-sphere behind a deep belief network (DBN-OQSSVM)."""

import numpy as np

from motewatch.boundary import Boundary, Centre, Layer, Residual, Sigmoid
from motewatch.numerics.kernels import squared_distances
from motewatch.training.belief import CLIP, Schedule, column_scaling, train_layers
from motewatch.training.online import with_radius
from motewatch.training.radius import squared_radius
from motewatch.training.sample import Sample, distinct_rows, thinned

_MOST_COPIES = 16  # of the average distinct row in an epoch, however great the weights
_ENCODER_ROWS, _DECODER_ROWS = 1024, 8192  # more only take longer to give the same errors
_RIDGE = 1e-7
_WARMTH = 4  # training drives units to 0 or 1; warmer ones say how much as well as whether
_USUAL = Schedule()
# A tenth of what the code explains stays in the error, so that a row which keeps to the pattern
# but overdoes it is seen too; and no column's error is trusted to be smaller than that.
_KEPT = 0.1


def fit_deep_quarter_sphere(
    X: np.ndarray,
    nu: float,
    *,
    distance: str = "reconstruction",
    schedule: Schedule = _USUAL,
    seed: int = 0,
    weights: np.ndarray | None = None,
) -> Boundary:
    """A ball around the errors in rebuilding rows from their codes, or around the codes.

    `distance="code"` is the paper's model, with binary units on columns scaled to [0, 1].
    """
    if weights is not None:
        X, weights = X[weights > 0], weights[weights > 0]
    binary = distance == "code"
    shift, scale = column_scaling(X, binary, weights)
    rows = _copies(distinct_rows(X, weights, shift, scale))
    random = np.random.default_rng(seed)
    if binary:
        encoder, codes = train_layers(rows, schedule, binary, random)
        boundary = Boundary(shift, scale, encoder, Centre(codes.mean(axis=0)), 0.0)
    else:
        widening = _widening(rows)
        rows = thinned(rows, _DECODER_ROWS) / widening
        encoder, _ = train_layers(thinned(rows, _ENCODER_ROWS), schedule, binary, random)
        layers, spread = _rebuilder(encoder, rows, nu)
        boundary = Boundary(shift, scale * widening * spread, layers, Centre(0 * spread), 0.0)
    return with_radius(boundary, X, nu, weights)


def _rebuilder(
    trained: tuple[Sigmoid, ...], rows: np.ndarray, nu: float
) -> tuple[tuple[Layer, ...], np.ndarray]:
    """Layers that give each column's error with unit spread, on rows divided by the factors."""
    # The likely outliers must not teach the decoder to rebuild outliers.
    sizes = squared_distances(rows, np.zeros(rows.shape[1]))
    codes = bulk = rows[sizes <= squared_radius(sizes, min(nu, 0.1))]
    first, *rest = (Sigmoid(each.matrix / _WARMTH, each.bias / _WARMTH) for each in trained)
    for layer in (first, *rest):
        codes = layer.apply(codes, bulk)
    decoder, spread = _fit_decoder(codes, bulk)
    first = Sigmoid(first.matrix * spread[:, None], first.bias)
    return (first, *rest, Residual(decoder.matrix / spread, decoder.bias / spread)), spread


def _copies(sample: Sample) -> np.ndarray:
    """Each row as often as its weight says, by systematic sampling."""
    edges, distinct = sample.weights.cumsum(), len(sample.rows)
    count = min(max(round(edges[-1]), distinct), _MOST_COPIES * distinct)
    return sample.rows[edges.searchsorted((np.arange(count) + 0.5) * (edges[-1] / count))]


def _widening(rows: np.ndarray) -> np.ndarray:
    """The factor on the scale of each column that rests at its median most of the time.

    If such a switch is also a little noisy, the robust scale can take "on" for wild, and the one
    column would drown all the rest. Its scale is at least that of its median move.
    """
    moving = np.count_nonzero(rows, axis=0) / len(rows)
    widening = np.ones(len(moving))
    for column in np.flatnonzero((moving > 0) & (moving < 0.5)):
        sizes = np.abs(rows[:, column])
        widening[column] = max(np.median(sizes[sizes > 0]) * np.sqrt(moving[column]), 1)
    return widening


def _fit_decoder(codes: np.ndarray, rows: np.ndarray) -> tuple[Residual, np.ndarray]:
    """The least-squares map from codes to rows, and the spread of its error in each column.

    It rebuilds rows far better than the network run backwards, whose weights serve sampling.
    """
    mean_code = codes.mean(axis=0)
    centred, targets = codes - mean_code, np.clip(rows, -CLIP, CLIP)
    gram = centred.T @ centred + _RIDGE * len(rows) * np.eye(len(mean_code))
    matrix = (1 - _KEPT) * np.linalg.solve(gram, centred.T @ targets)
    decoder = Residual(matrix, targets.mean(axis=0) - mean_code @ matrix)
    errors = decoder.apply(codes, rows)
    squares = np.minimum(np.square(errors, out=errors), (4 * CLIP) ** 2, out=errors)
    return decoder, np.sqrt(squares.mean(axis=0) + _KEPT**2)
