"""`QuarterSphere` at its defaults on the field sets, beside IsolationForest and k-NN."""

from benchmarks.field_cases import FIELD, jittered, ranking_beside_peers, readings, timed_ranking
from benchmarks.harness import Row


def rows():
    river = readings("river", 4)[:100_000]
    yield from ranking_beside_peers("river", river, fresh=True)
    small, million = timed_ranking(river), jittered(river, 10)
    runs = [timed_ranking(million) for _ in range(5)]  # about as many as the small one gets
    # The first also pays for memory that the process has not had before.
    for which, large in ("first call", runs[0]), ("least of five", min(runs)):
        door, remark = "QuarterSphere.fit and score_samples", f"{large / small:.1f}× the cost"
        name = f"river, 1,000,000 × 4, {which}"
        yield Row(door, name, large, "ten times 100,000", 10 * small, remark)
    for name in FIELD:
        yield from ranking_beside_peers(name, readings(name))
