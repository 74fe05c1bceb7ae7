"""Random frequencies for the kernel exp(−‖x − y‖²/2), laid out as `Waves` reads them."""

import numpy as np

KINDS = ("toeplitz", "gaussian", "fastfood")


def draw_frequencies(
    kind: str, columns: int, count: int, random: np.random.Generator
) -> tuple[np.ndarray, int]:
    """The draws and the stride of a columns × count matrix whose columns are each N(0, I)."""
    if kind == "toeplitz":
        return random.standard_normal(count + columns - 1), 1
    if kind == "gaussian":
        return random.standard_normal(count * columns), count
    return _fastfood(columns, count, random).T.ravel(), count


def frequency_matrix(draws: np.ndarray, stride: int, columns: int) -> np.ndarray:
    """matrix[i, j] = draws[j + (columns − 1 − i) stride]."""
    starts = np.arange(columns)[::-1] * stride
    return draws[starts[:, None] + np.arange(len(draws) - starts[0])]


def _fastfood(columns: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Stacked blocks S H G Π H B (Le, Sarlós and Smola, 2013), multiplied out."""
    hadamard: np.ndarray = np.ones((1, 1))
    while len(hadamard) < columns:
        hadamard = np.kron([[1, 1], [1, -1]], hadamard)
    size, blocks = len(hadamard), []
    for _ in range(0, count, size):
        mixed = random.permutation(hadamard * random.choice([-1, 1], size))
        block = hadamard[:count] * random.standard_normal(size) @ mixed
        lengths = np.sqrt(random.chisquare(size, len(block)))  # those of Gaussian vectors
        blocks.append(block * (lengths / np.linalg.norm(block, axis=1))[:, None])
    return np.vstack(blocks)[:count, :columns]
