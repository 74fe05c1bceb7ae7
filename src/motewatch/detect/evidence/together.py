"""Together: a node's channels are each ordinary, but do not fit each other. See `joint/`."""

from motewatch.detect.evidence.shared.fields import COUNT, NUMBER, TIME, TRUTH
from motewatch.detect.evidence.shared.wording import Part

KINDS = ("unusual",)
PROFILE = {"joined": TRUTH}  # whether the node's joint boundary takes this channel
MEMORY = {
    "short_mean": NUMBER,  # the channel's averages
    "long_mean": NUMBER,
    "averaged_at": TIME,  # when they last took in a reading
    "blame": NUMBER,  # its squared residuals, summed since all were last small
    # The first channel keeps the rest for the whole node.
    "short_weight": NUMBER,  # how much time the averages hold, in short spans
    "long_weight": NUMBER,
    "strangeness": NUMBER,  # of the channels together
    "strange_since": TIME,
    "accused": COUNT,  # 1 + the channel that an alarm is on; 0 if there is no alarm
}


def describe(part: Part) -> str:
    return f"did not fit the other channels {part.lasting()}, at {part.values}"
