"""The papers' slow baselines, which no user would choose."""

import cvxopt
import numpy as np
from scipy.optimize import linprog
from sklearn.metrics.pairwise import rbf_kernel


def quarter_sphere_by_lp(X, nu, gamma=None):
    """QSSVM's outliers, from its dual linear programme. Without `gamma` the kernel is linear."""
    if gamma is None:
        distances = ((X - X.mean(axis=0)) ** 2).sum(axis=1)
    else:
        means = rbf_kernel(X, gamma=gamma).mean(axis=1)
        distances = 1 - 2 * means + means.mean()
    distances /= distances.max()  # the solver's tolerances are absolute
    ones = np.ones((1, len(X)))
    share = linprog(-distances, A_eq=ones, b_eq=[nu * len(X)], bounds=(0, 1), method="highs-ipm").x
    return distances > distances[share < 1 - 1e-6].max() + 1e-12


class SVDDByQP:
    """RBF SVDD through a general interior-point solver, on the whole kernel matrix."""

    def __init__(self, nu, gamma):
        self.nu, self.gamma = nu, gamma

    def fit(self, X):
        count, kernel = len(X), rbf_kernel(X, gamma=self.gamma)
        identity = cvxopt.spdiag([1.0] * count)
        solution = cvxopt.solvers.qp(
            cvxopt.matrix(kernel),
            cvxopt.matrix(0.0, (count, 1)),
            cvxopt.sparse([-identity, identity]),
            cvxopt.matrix([0.0] * count + [1.0] * count),
            cvxopt.matrix(1.0, (1, count)),
            cvxopt.matrix(float(self.nu * count)),
            options={"show_progress": False},
        )
        self.rows, self.alpha = X, np.ravel(solution["x"])
        self.level = -solution["y"][0]  # the equality's multiplier is Kα on the boundary
        return self

    def predict(self, X):
        sums = rbf_kernel(X, self.rows, gamma=self.gamma) @ self.alpha
        return np.where(sums >= self.level, 1, -1)
