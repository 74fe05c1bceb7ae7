"""From a log's clues to the revisions of its verdicts, sensor by sensor."""

from collections.abc import Iterable

import numpy as np

from motewatch.detect.engine import Verdicts
from motewatch.detect.hindsight.clues import LEVEL, RUN, STEP, clues_of, day_lengths
from motewatch.detect.hindsight.revisions import REVISION
from motewatch.detect.hindsight.runs import bounded_runs
from motewatch.detect.hindsight.sensor import Clue, Profile, Sensor
from motewatch.detect.hindsight.shifts import explained_shifts
from motewatch.detect.model import Model


def revisions_of(model: Model, pieces: Iterable[Verdicts]) -> np.ndarray:
    """REVISION records in order of sensor, from the engine's verdicts on a whole log."""
    clues, days = clues_of(model, pieces), day_lengths(model).tolist()
    keys = 3 * clues["sensor"].astype(np.int64) + clues["what"]
    order = keys.argsort(kind="stable")
    starts = keys[order].searchsorted(np.arange(3 * model.profiles.size + 1)).tolist()
    found = [np.empty(0, REVISION)]
    for number in np.unique(clues["sensor"][clues["what"] != LEVEL]).tolist():
        steps, runs, levels = (
            clues.take(order[starts[3 * number + what] : starts[3 * number + what + 1]])
            for what in (STEP, RUN, LEVEL)
        )
        node, channel = divmod(number, len(model.channels))
        profile = Profile._make(model.profiles[node, channel].item())
        listed = ([*map(Clue._make, each.tolist())] for each in (steps, runs))
        # To search a field of records, NumPy would copy all of it each time.
        by_field = {name: levels[name].copy() for name in ("start", "end", "value")}
        sensor = Sensor(profile, days[node], by_field, *listed)
        revisions = (*bounded_runs(sensor), *explained_shifts(sensor))
        found.append(np.array([(number, *revision) for revision in revisions], REVISION))
    return np.concatenate(found, dtype=REVISION)
