"""SVDD and QuarterSphere beside libsvm, Nystroem with SGD, and NumPy. See also `kernels_large`."""

import tracemalloc

from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDOneClassSVM
from sklearn.pipeline import make_pipeline
from sklearn.svm import OneClassSVM

from benchmarks.harness import Row, seconds
from benchmarks.kernel_cases import (
    BUDGET,
    agreement,
    intel_lab,
    quarter_sphere_beside_numpy,
    svdd_beside_libsvm,
    synthetic,
)
from motewatch import SVDD, QuarterSphere


def rows():
    yield from exact_svdd()
    yield from defaults()
    yield from beside_nystroem("Intel lab", intel_lab(100_000))
    yield from beside_nystroem("distinct", synthetic(20_000, 32))
    for count, columns in (200, 3), (10_000, 1), (10_000, 3), (10_000, 8), (5000, 128), (2000, 500):
        yield from quarter_sphere_beside_numpy("distinct", synthetic(count, columns))
    yield from quarter_sphere_beside_numpy("Intel lab", intel_lab(20_000), narrowing=10)
    yield from growth()


def exact_svdd():
    for count in 200, 500, 2000:
        yield from svdd_beside_libsvm("Intel lab", intel_lab(count), scoring=count == 200)
    yield from svdd_beside_libsvm("Intel lab", intel_lab(20_000), scoring=True)
    for narrowing in 10, 0.1:
        yield from svdd_beside_libsvm("Intel lab", intel_lab(20_000), narrowing=narrowing)
    yield from svdd_beside_libsvm("distinct", synthetic(20_000, 3), narrowing=10)
    yield from svdd_beside_libsvm("tied", synthetic(20_000, 3).round())
    for nu in 0.001, 0.5:
        yield from svdd_beside_libsvm("distinct", synthetic(10_000, 3), nu)
    for count, columns in (10_000, 1), (10_000, 16), (200, 128), (20_000, 128), (2000, 500):
        yield from svdd_beside_libsvm("distinct", synthetic(count, columns), scoring=columns == 500)
    yield from svdd_beside_libsvm("distinct", synthetic(3000, 32), narrowing=10)


def defaults():
    """Each at its own default width: ours pays for scaling the columns."""
    for count, columns in (200, 3), (200, 128), (5000, 3):
        X = synthetic(count, columns)
        peer = seconds(lambda X=X: OneClassSVM(nu=0.05).fit(X), BUDGET)
        for kind in SVDD, QuarterSphere:
            model, label = kind(), f"defaults, {count:,} × {columns}"
            ours = seconds(lambda X=X, model=model: model.fit(X), BUDGET)
            yield Row(f"{kind.__name__}.fit", label, ours, "OneClassSVM", peer)
    libsvm = OneClassSVM(nu=0.05).fit(X)
    for door, rows in ("predict", X), ("predict, one row", X[:1]):
        ours, peer = (timed(each.predict, rows) for each in (model, libsvm))
        yield Row(f"QuarterSphere.{door}", label, ours, "OneClassSVM", peer)


def timed(method, X, budget=BUDGET):
    method(X)
    return seconds(lambda: method(X), budget)


def beside_nystroem(name, X):
    """The usual approximation to libsvm, beside the exact model and a reduced one."""
    gamma, label = 1 / X.shape[1], f"{name}, {len(X):,} × {X.shape[1]}"
    peer = make_pipeline(
        Nystroem(gamma=gamma, random_state=0), SGDOneClassSVM(nu=0.05, random_state=0)
    )
    jobs = ("fit", X), ("predict", X), ("predict", X[:1])
    theirs = [timed(getattr(peer, method), rows) for method, rows in jobs]
    tracemalloc.start()
    exact = SVDD(gamma=gamma).fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    for door, n_centers in ("SVDD", None), ("SVDD(n_centers=32)", 32):
        model = SVDD(gamma=gamma, n_centers=n_centers).fit(X)
        remark = f"with the exact model, {agreement(model.predict(X), exact)}"
        remark += f"; the peer's: {(peer.predict(X) == exact).mean():.2%}"
        remark += "" if n_centers else f"; arrays peak at {peak / 1e6:.0f} MB"
        for (method, rows), time in zip(jobs, theirs, strict=True):
            ours = timed(getattr(model, method), rows)
            title = f"{door}.{method}" + (", one row" if len(rows) == 1 else "")
            yield Row(title, label, ours, "Nystroem + SGDOneClassSVM", time, remark)
            remark = ""


def growth():
    """Costs that should grow with the rows no faster than linearly, or not at all."""
    X = synthetic(1_000_000, 3)
    for gamma in "robust", 1 / 3:
        small, large = (timed(QuarterSphere(gamma=gamma).fit, X[:n], 2) for n in (100_000, len(X)))
        label, remark = (
            f"distinct, 1,000,000 × 3, γ = {gamma!s:.6}",
            f"{large / small:.1f}× the cost",
        )
        yield Row("QuarterSphere.fit", label, large, "ten fits of 100,000", 10 * small, remark)
    models = (SVDD(n_centers=32).fit(X[:count]) for count in (100_000, 2000))
    large, small = (timed(model.predict, X[:50_000]) for model in models)
    label = "50,000 × 3, trained on 100,000"
    yield Row("SVDD(n_centers=32).predict", label, large, "trained on 2,000", small)
