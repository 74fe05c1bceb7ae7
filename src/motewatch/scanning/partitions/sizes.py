"""How much of a large log is held at once. No verdict depends on any of these."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Sizes:
    """A value is one channel of one reading.

    Attributes
    ----------
    values
        In a partition: a piece of the input, a group's sample, or a group's window of time.
    nodes
        In a group that is judged together, neighbours included. Fewer would spend more on halos,
        and more would leave each node too few readings in a window to repay the call.
    windows
        Judged between two checkpoints.
    one_file
        Rows up to which the readings are written as one file.
    """

    values: int = 1_500_000
    nodes: int = 20_000
    windows: int = 8
    one_file: int = 20_000_000

    def shared_by(self, threads: int) -> "Sizes":
        """Threads of one process hold two partitions' worth between them."""
        return replace(self, values=2 * self.values // max(threads, 2))

    def rows(self, channels: int) -> int:
        """Readings in a partition. A reading's node, time and ticket cost as much as a value."""
        return max(4 * self.values // (3 * (channels + 1)), 1)


SIZES = Sizes()
