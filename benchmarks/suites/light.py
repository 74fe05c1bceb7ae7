"""ToeplitzSVDD, the deep belief network and the online and deep spheres, beside their peers."""

from functools import partial

import numpy as np
from river.anomaly import HalfSpaceTrees
from sklearn.ensemble import IsolationForest
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import SGDOneClassSVM
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import minmax_scale
from sklearn.svm import OneClassSVM

from benchmarks.harness import Row, seconds
from benchmarks.kernel_cases import BUDGET, agreement, intel_lab, synthetic
from motewatch import SVDD, DeepBeliefNetwork, DeepQuarterSphere, OnlineQuarterSphere, ToeplitzSVDD


def rows():
    for shape in (50_000, 8), (200, 1), (5000, 500):
        yield from beside_forest(OnlineQuarterSphere(), *shape)
    for shape in (200, 16), (5000, 128), (50_000, 54), (5000, 500):
        yield from beside_forest(DeepQuarterSphere(), *shape)
    yield from streaming(2000, 8)
    for shape, batch in (
        ((5000, 128), 32),
        ((5000, 128), 10),
        ((20_000, 54), 100),
        ((5000, 315), 32),
    ):
        yield from belief_network(*shape, batch)
    for count in 500, 20_000:
        yield from toeplitz(count)
    yield from constant_scoring(1000, 100_000)


def shape_of(X):
    return f"{len(X):,} × {X.shape[1]}"


def compare(door, X, job, ours, peer, peer_name, remark=""):
    """Time `job(model, X)` for both. A first call loads our compiled code."""
    job(ours, X)
    mine, theirs = (seconds(partial(job, model, X), BUDGET) for model in (ours, peer))
    return Row(f"{type(ours).__name__}.{door}", shape_of(X), mine, peer_name, theirs, remark)


def doors(X, ours, peer, peer_name, remark):
    """Fit, predict and one row. `remark` is asked once both are fitted."""
    beside = partial(compare, ours=ours, peer=peer, peer_name=peer_name)
    yield beside("fit", X, lambda model, X: model.fit(X))
    yield beside("predict", X, lambda model, X: model.predict(X), remark=remark())
    yield beside("predict, one row", X, lambda model, X: model.predict(X[:1]))


def beside_forest(ours, count, columns):
    X, peer = synthetic(count, columns), IsolationForest(random_state=0)
    test, faulty = X[:2000].copy(), np.arange(min(count, 2000)) % 10 == 0
    test[faulty, :3] += 4

    def aucs():
        mine, theirs = (roc_auc_score(faulty, -each.score_samples(test)) for each in (ours, peer))
        return f"AUC {mine:.3f} against {theirs:.3f}, up to three columns 4σ off"

    yield from doors(X, ours, peer, "IsolationForest", aucs)
    both = "fit and score_samples", X, lambda model, X: model.fit(X).score_samples(X)
    yield compare(*both, ours, peer, "IsolationForest")


def streaming(count, columns):
    X = minmax_scale(synthetic(count, columns))
    ours, peer = OnlineQuarterSphere(forgetting=0.001).partial_fit(X), HalfSpaceTrees(seed=0)
    readings, singles = [dict(enumerate(row)) for row in X.tolist()], X[:, None]
    theirs = seconds(lambda: [peer.learn_one(reading) for reading in readings], BUDGET)
    for door, job in (
        ("partial_fit", lambda: ours.partial_fit(X)),
        ("partial_fit, row by row", lambda: [ours.partial_fit(row) for row in singles]),
    ):
        mine = seconds(job, BUDGET)
        yield Row(f"OnlineQuarterSphere.{door}", shape_of(X), mine, "River HalfSpaceTrees", theirs)


def belief_network(count, columns, batch, sizes=(32, 16), epochs=10):
    X = minmax_scale(synthetic(count, columns)).astype(np.float32)
    peer = make_pipeline(*(BernoulliRBM(size, batch_size=batch, n_iter=epochs) for size in sizes))
    for visible in "gaussian", "binary":
        ours = DeepBeliefNetwork(sizes, visible=visible, batch_size=batch, n_epochs=epochs)
        remark = f"{visible} input, layers {sizes}, batches of {batch}, {epochs} epochs"
        yield compare("fit", X, lambda model, X: model.fit(X), ours, peer, "BernoulliRBM", remark)
    yield compare("transform", X, lambda model, X: model.transform(X), ours, peer, "BernoulliRBM")


def toeplitz(count, gamma=1 / 6):
    X, ours = intel_lab(count), ToeplitzSVDD(gamma=gamma)
    exact = SVDD(gamma=gamma).fit(X).predict(X)
    sampled = make_pipeline(
        RBFSampler(gamma=gamma, n_components=60, random_state=0),
        SGDOneClassSVM(nu=0.05, random_state=0),
    )
    peers = {"OneClassSVM": OneClassSVM(nu=0.05, gamma=gamma), "RBFSampler, SGD": sampled}
    for name, peer in peers.items():

        def remark(peer=peer):
            mine, theirs = (agreement(model.predict(X), exact) for model in (ours, peer))
            return f"with exact SVDD, {mine}; the peer's, {theirs}"

        yield from doors(X, ours, peer, name, remark)
    one_draw = ToeplitzSVDD(gamma=gamma, max_draws=1)
    agreed = f"one draw, as the peer takes; {agreement(one_draw.fit(X).predict(X), exact)}"
    yield compare("fit", X, lambda model, X: model.fit(X), one_draw, sampled, name, agreed)


def constant_scoring(few, many):
    """A ratio of 1 is the aim: the peer is the same detector, trained on few rows."""
    X = intel_lab(many)
    for make in ToeplitzSVDD, partial(SVDD, n_centers=32), partial(SVDD, n_centers=1):
        large, small = make().fit(X), make().fit(X[:few])
        job, peer_name = lambda model, X: model.predict(X), f"itself, trained on {few:,} rows"
        yield compare("predict", X, job, large, small, peer_name, f"{large!r}; 1× is the aim")
