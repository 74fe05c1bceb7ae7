"""As `ranking`, at ten times the rows.

On six channels or more `QuarterSphere` takes minutes at this size. Those sets are cut to four,
and the smallest of them, `weather`, is also timed whole.
"""

from benchmarks.field_cases import FIELD, jittered, ranking_beside_peers, readings


def rows():
    for name in FIELD:
        X = readings(name)
        yield from ranking_beside_peers(name, jittered(X if X.shape[1] < 6 else X[:, :4], 10))
    yield from ranking_beside_peers("weather", jittered(readings("weather"), 10))
