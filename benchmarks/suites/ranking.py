"""`QuarterSphere` at its defaults on the field sets, beside IsolationForest and k-NN."""

from benchmarks.field_cases import FIELD, jittered, ranking_beside_peers, readings, timed_ranking
from benchmarks.harness import Row


def rows():
    river = readings("river", 4)[:100_000]
    yield from ranking_beside_peers("river", river, fresh=True)
    small, large = timed_ranking(river), timed_ranking(jittered(river, 10))
    door, remark = "QuarterSphere.fit and score_samples", f"{large / small:.1f}× the cost"
    yield Row(door, "river, 1,000,000 × 4", large, "ten times 100,000", 10 * small, remark)
    for name in FIELD:
        yield from ranking_beside_peers(name, readings(name))
