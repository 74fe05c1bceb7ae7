import numpy as np
import pytest
from scipy.spatial.distance import cdist

from motewatch.numerics.cholesky import choose_pivots
from motewatch.numerics.estimates import estimate_sums
from motewatch.numerics.gauss.series import SIDE, usual_size
from motewatch.numerics.gauss.transform import TOLERANCE, GaussTransform
from motewatch.numerics.kernels import Kernel, nearest, pack


def gram(kernel, A, B):
    if kernel.degree:
        return (kernel.gamma * A @ B.T + kernel.coef0) ** kernel.degree
    return np.exp(-kernel.gamma * cdist(A, B, "sqeuclidean"))


@pytest.mark.parametrize("kernel", [Kernel(0.3), Kernel(1.0, 1), Kernel(0.5, 3, 1.0)], ids=str)
@pytest.mark.parametrize(("count", "columns"), [(1, 1), (31, 2), (33, 3), (700, 70)])
def test_sums_match_numpy(kernel, count, columns):
    random = np.random.default_rng(0)
    rows, centres = random.random((450, columns)), random.random((count, columns))
    weights = random.random(count)
    blocks, padded = pack(centres, weights)
    expected = gram(kernel, rows, centres)
    np.testing.assert_allclose(kernel.sums(rows, blocks, padded), expected @ weights, 1e-13)
    np.testing.assert_allclose(kernel.matrix(rows, blocks)[:, :count], expected, 1e-13)
    np.testing.assert_allclose(kernel.diagonal(rows), np.diag(gram(kernel, rows, rows)), 1e-13)
    np.testing.assert_allclose(nearest(rows, blocks), cdist(rows, centres, "sqeuclidean").min(1))


def test_the_exponential_is_accurate_over_its_range():
    rows = np.sqrt(np.linspace(0, 500, 20001))[:, None]
    values = Kernel(1.0).sums(rows, *pack(np.zeros((1, 1)), np.ones(1)))
    np.testing.assert_allclose(values, np.exp(-(rows[:, 0] ** 2)), 2e-13)
    assert values[0] == 1


SHAPES = {
    "gaussian": lambda random, shape: random.normal(size=shape),
    "heavy tails": lambda random, shape: random.standard_t(1.5, shape),
    "far from the origin": lambda random, shape: 1e9 + random.normal(size=shape),
    "wild values": lambda random, shape: (
        random.normal(size=shape) + random.choice([0, -9999, 1e200], shape, p=[0.97, 0.02, 0.01])
    ),
}


def assert_within_bounds(gamma, centres, rows):
    """Ask for so many rows that a series pays wherever one can be made."""
    weights = np.random.default_rng(0).random(len(centres))
    transform = GaussTransform(gamma, centres, weights, rows=10**7)
    sums, error = transform.sums(rows)
    with np.errstate(over="ignore"):
        exact = gram(Kernel(gamma), rows, centres) @ weights
    assert (np.abs(sums - exact) <= error + 1e-200).all()
    assert error.max() <= TOLERANCE * weights.sum()
    alone = [transform.sums(rows[[i]])[0][0] for i in range(0, len(rows), 20)]
    assert alone == sums[::20].tolist()
    return transform, np.abs(sums - exact) / weights.sum()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("gamma", [1e-3, 1.0])
@pytest.mark.parametrize("columns", [1, 2, 3, 4, 8, 20])
def test_the_transform_keeps_its_bound(shape, gamma, columns):
    rows, centres = np.split(SHAPES[shape](np.random.default_rng(1), (2700, columns)), [200])
    transform, _ = assert_within_bounds(gamma, centres, rows)
    assert transform._dense or columns > 4 or (columns, shape) == (4, "heavy tails")
    with np.errstate(over="ignore"):
        expected = cdist(rows, centres, "sqeuclidean").min(1)
    np.testing.assert_allclose(transform.leaves.nearest(rows), expected)


@pytest.mark.parametrize("columns", [1, 2, 3, 4, 5, 6])
def test_the_bound_holds_in_the_corners_of_cells(columns):
    """A series is worst there, and errors cannot cancel where all weight lies in one place."""
    random = np.random.default_rng(2)
    centres = np.zeros((usual_size(columns), columns))
    centres[len(centres) // 2 + 1 :] = 0.4999 * SIDE
    rows = SIDE * (random.integers(-2, 3, (100, columns)) * (random.random((100, columns)) < 0.3))
    rows += 0.4999 * SIDE * random.choice([-1, 1], rows.shape)
    transform, errors = assert_within_bounds(1.0, centres, rows)
    assert transform._dense
    assert errors.max() > 1e-10


def test_sums_that_hardly_differ_still_rank():
    random = np.random.default_rng(3)
    centres, weights = random.normal(size=(3000, 2)), np.ones(3000)
    rows = np.linspace([1, 0], [10, 0], 50)
    for gamma in 1e-9, 0.5:
        sums, _ = GaussTransform(gamma, centres, weights, 10**6).sums(rows, own=0.0)
        assert (np.diff(sums) < 0).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("gamma", [1e-4, 0.01, 0.3])
@pytest.mark.parametrize("same", [True, False])
def test_estimates_keep_their_bound_on_many_columns(shape, gamma, same):
    random = np.random.default_rng(1)
    centres = SHAPES[shape](random, (1000, 70))
    rows, weights = centres if same else centres[:900] + 0.1, random.random(1000)
    sums, error = estimate_sums(Kernel(gamma), rows, centres, weights)
    exact = Kernel(gamma).sums(rows, *pack(centres, weights))
    assert (np.abs(sums - exact) <= error).all()
    assert error.any()
    assert (error < 0.02 * exact + 1e-9).all()


def test_each_pivot_is_the_best_next_one():
    random = np.random.default_rng(3)
    points, weights = random.normal(size=(40, 2)), random.random(40)
    K = gram(Kernel(0.5), points, points)
    target = K @ weights

    def captured(chosen):
        return target[chosen] @ np.linalg.solve(K[np.ix_(chosen, chosen)], target[chosen])

    expected = []
    for _ in range(6):
        others = set(range(40)) - set(expected)
        expected.append(max(others, key=lambda i: captured([*expected, i])))
    assert choose_pivots(Kernel(0.5), points, target, 6).tolist() == expected
