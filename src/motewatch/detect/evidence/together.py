"""Together: a node's channels are each ordinary, but do not fit each other. See `joint/`."""

from motewatch.detect.evidence.fields import NUMBER, TRUTH
from motewatch.detect.evidence.wording import Part

KINDS = ("unusual",)
PROFILE = {"joined": TRUTH}  # whether the node's joint boundary takes this channel
MEMORY = {"strangeness": NUMBER}  # of the channels together, smoothed; kept by the first channel


def describe(part: Part) -> str:
    return f"did not fit the other channels {part.lasting()}, at {part.values}"
