"""What only the journal holds as yet, until the next checkpoint files it in its own tables.

Each table that a commit touches costs a page or more of the disk, which on a slow feed is most of
what is written. A replay of the journal gives all this again.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from motewatch.live.stream.judged import Judged


@dataclass
class Unfiled:
    """Rows for the tables of the same names."""

    judged: list[tuple[int, "Judged"]] = field(default_factory=list)
    seen: dict[tuple[int, int], None] = field(default_factory=dict)
    receipts: list[tuple[int, bytes]] = field(default_factory=list)
