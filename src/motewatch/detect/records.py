"""The records that the compiled engine reads and writes, one for each channel of each node."""

import numpy as np


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# What is learnt. A limit is the size at which its evidence reaches 1; infinity turns it off.
PROFILE = _record(
    interval="f8",  # usual time between readings; 0 if too little is known to judge
    centre="f8",  # the median healthy value
    low="f8",  # the range of healthy values
    high="f8",
    below="f8",  # limits of the level's distance from the centre
    above="f8",
    pace="f8",  # how far the seasons may move that range in an interval
    step="f8",  # limit of a move in one interval
    slope="f8",  # what each further interval adds to it
    rate="f8",  # the usual change in an interval
    hold="f8",  # limit of a jump that lasts
    patience="f8",  # intervals for which a held jump may look the more ordinary
    knee="f8",  # above this value, the limits of moves grow in proportion to it
    rough="f8",  # limit of the roughness
    run="f8",  # limit of the number of repeats
    rest_low="f8",  # values that may repeat for ever, such as darkness; NaN if none
    rest_high="f8",
    period="f8",  # 360 for an angle, else 0
    least="f8",  # the physical range, if the user gave it
    most="f8",
    apart="f8",  # limit of the distance from what the neighbours predict
    radius="f8",  # of the quarter-sphere around the evidence
    joined="?",  # whether the node's joint boundary takes this channel
)

# How a distance from a node's joint boundary becomes evidence; see `strangeness._strangeness`.
JOINT = _record(ceiling="f8", typical="f8", limit="f8")

# What is remembered from one reading to the next. All zeros before the first.
MEMORY = _record(
    time="i8",  # of the last reading
    since="i8",  # when the present run of flags began
    last="f8",  # the last value
    move="f8",  # the last move
    own="f8",  # the last value, less the jumps that are not believed
    anchor="f8",  # `own` before this run of flags
    peak="f8",  # the most that those jumps have added up to
    doubt="f8",  # intervals for which the value has looked more ordinary than `own`
    recent="f8",  # the mean of the last healthy values
    level="f8",  # the smoothed value
    season="f8",  # how far the healthy range has moved
    residual="f8",  # the smoothed distance from the neighbours
    crest="f8",  # the most that it has reached in this run of flags
    loudness="f8",  # the smoothed roughness, over its limit
    noise="f8",  # the cumulative sum that tests for noise
    strangeness="f8",  # of the channels together, smoothed; kept by the first channel
    repeats="i4",
    absences="i4",  # the node's readings in a row that lacked this channel
    kind="i1",  # of the last reading, before neighbours were asked whether they share it
    shared="?",  # whether they share the present run of flags
    started="?",
)

# What a neighbour's value says of this node's: bias + gain × value.
# The misfit is relative to the best neighbour's; NaN says nothing.
LINK = _record(bias="f8", gain="f8", misfit="f8")

# What a value tells neighbours; NaN if it is not trusted. Eight of them read it, so it is packed.
VOICE = np.dtype([("value", "f8"), ("loudness", "f4")])

# What is said of one channel of one reading.
VERDICT = _record(
    expected="f8",
    since="i8",
    score="f4",
    loudness="f4",
    flag="i1",
    kind="i1",
)
