"""The picture of each detector's boundary in docs/detectors.md."""

from sklearn.datasets import make_moons

from benchmarks.papers.show import boundaries
from motewatch import SVDD, DeepQuarterSphere, OnlineQuarterSphere, QuarterSphere, ToeplitzSVDD


def results(quick):
    rows, _ = make_moons(600, noise=0.08, random_state=0)
    detectors = [
        QuarterSphere(),
        SVDD(),
        SVDD(gamma=3),
        SVDD(gamma=3, n_centers=32),
        SVDD(n_centers=1),
        ToeplitzSVDD(),
        ToeplitzSVDD(gamma=3, n_components=100),
        OnlineQuarterSphere(),
        DeepQuarterSphere(),
    ]
    yield "boundaries", boundaries({repr(each): each for each in detectors}, rows, columns=3)
