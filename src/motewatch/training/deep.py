"""A quarter-sphere behind a deep belief network (DBN-OQSSVM)."""

import numpy as np

from motewatch.boundary import Boundary, Centre, Layer, Residual, Sigmoid
from motewatch.numerics.kernels import squared_distances
from motewatch.training.belief import CLIP, Schedule, column_scaling, train_layers
from motewatch.training.online import with_radius
from motewatch.training.radius import squared_radius
from motewatch.training.sample import Sample, distinct_rows

_MOST_COPIES = 16  # of the average distinct row in an epoch, however great the weights
_RIDGE = 1e-4
_USUAL = Schedule()
_SENTINEL = 200  # robust scales: a column this wide holds a code such as -9999, and is no switch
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
    if not binary:
        widening = _widening(rows)
        rows, scale = rows / widening, scale * widening
    encoder, codes = train_layers(rows, schedule, binary, np.random.default_rng(seed))
    if binary:
        return with_radius(
            Boundary(shift, scale, encoder, Centre(codes.mean(axis=0)), 0.0), X, nu, weights
        )

    # The likely outliers must not teach the decoder to rebuild outliers.
    origin = np.zeros(len(shift))
    sizes = squared_distances(rows, origin)
    bulk = sizes <= squared_radius(sizes, min(nu, 0.1))
    decoder, spread = _fit_decoder(codes[bulk], rows[bulk])
    # Rescale the columns so that each one's error has unit spread; the codes stay as they were.
    layers: tuple[Layer, ...] = (
        Sigmoid(encoder[0].matrix * spread[:, None], encoder[0].bias),
        *encoder[1:],
        Residual(decoder.matrix / spread, decoder.bias / spread),
    )
    return with_radius(Boundary(shift, scale * spread, layers, Centre(origin), 0.0), X, nu, weights)


def _copies(sample: Sample) -> np.ndarray:
    """Each row as often as its weight says, by systematic sampling."""
    edges, distinct = sample.weights.cumsum(), len(sample.rows)
    count = min(max(round(edges[-1]), distinct), _MOST_COPIES * distinct)
    return sample.rows[edges.searchsorted((np.arange(count) + 0.5) * (edges[-1] / count))]


def _widening(rows: np.ndarray) -> np.ndarray:
    """How much wider than its robust scale each column is, with 1% at each end pulled in.

    Among many columns some are switches, off nine times in ten with a little noise. The robust
    scale takes "on" for wild, and they would drown all the rest.
    """
    tail = min(-(-len(rows) // 100), (len(rows) - 1) // 2)
    ordered = np.sort(rows.T)
    spread = np.clip(ordered, ordered[:, [tail]], ordered[:, [-1 - tail]]).std(axis=1)
    return np.where(spread < _SENTINEL, np.maximum(spread, 1), 1)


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
