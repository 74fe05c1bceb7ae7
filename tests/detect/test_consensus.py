"""What neighbours say of a reading, beside a plain reckoning of it."""

import numpy as np

from motewatch.detect.codes import FAIL, PASS
from motewatch.detect.neighbours.alignment import align
from motewatch.detect.neighbours.consensus import predict
from motewatch.detect.records import LINK, VERDICT
from motewatch.detect.sweep import room_to_sweep
from motewatch.numerics.jit import borrowing

ROWS, INTERVAL, APART = 100, 10, 0.5


@borrowing
def ask(times, starts, others, links, values, alone, around, opinions, room):
    align(times, starts, others, 0, ROWS, INTERVAL, around)
    predict(links, around, values, alone, APART, opinions, room)


def test_the_opinion_is_the_median_of_the_nearest_trusted_readings():
    random = np.random.default_rng(0)
    times = random.exponential(INTERVAL, (9, ROWS)).cumsum(axis=1).astype(np.int64).ravel()
    starts, others = np.arange(10) * ROWS, np.array([1, 2, 3, 4, 5, 6, 7, -1])
    values, alone, links = (
        random.normal(size=9 * ROWS),
        np.zeros(9 * ROWS, VERDICT),
        np.ones(8, LINK),
    )
    alone["flag"], alone["roughness"] = (
        random.choice([PASS, FAIL], 9 * ROWS),
        random.random(9 * ROWS),
    )
    links["bias"], links["misfit"] = random.normal(size=8), [1, 2, 3, 5, 1.5, np.nan, 2, np.nan]
    around, opinions, room = room_to_sweep(1)
    ask(times, starts, others, links, values, alone, around, opinions[0, :ROWS], room)

    for time, opinion in zip(times[:ROWS], opinions[0], strict=False):
        heard = []
        for other, link in zip(others, links, strict=True):
            rows = np.arange(ROWS) + other * ROWS
            ahead = times[rows] - time
            near = [
                *rows[(ahead < 0) & (ahead >= -100)][-1:],
                *rows[(ahead >= 0) & (ahead <= 20)][:1],
            ]
            near = sorted(near, key=lambda row: abs(times[row] - time)) * bool(link["misfit"] < 4)
            for row in [row for row in near if alone["flag"][row] == PASS][:1]:
                heard.append((link["bias"] + values[row], link["misfit"], alone["roughness"][row]))
        assert opinion["count"] == len(heard)
        if heard:
            said, misfits, roughness = np.sort(np.array(heard, float), axis=0).T
            spread = said[-1 - len(said) // 4] - said[len(said) // 4]
            allowance = np.clip(2.5 * np.median(roughness), 0.8, 10)
            assert opinion.tolist()[1:] == (np.median(said), APART * misfits[0] + spread, allowance)
