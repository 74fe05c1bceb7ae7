"""What a user may say about a scan. None of it is needed."""

import math
from collections.abc import Sequence
from pathlib import Path

import msgspec

from motewatch.errors import InputError

PAPERS = ("quarter-sphere", "svdd", "toeplitz", "online", "deep")
DETECTORS = ("auto", *PAPERS, "none")
NU = 0.05


class ChannelFacts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What is known of a channel. `angle` and `counter` are inferred unless given."""

    min: float = -math.inf
    max: float = math.inf
    angle: bool | None = None
    counter: bool | None = None

    def __post_init__(self) -> None:
        if not self.min < self.max:
            raise InputError("a channel's min must be below its max")


class Settings(msgspec.Struct, frozen=True):
    """How to learn and judge.

    Attributes
    ----------
    sensitivity
        Divides every learnt limit: 2 flags more, 0.5 less.
    detector
        The method that judges a node's channels together; one of `DETECTORS`.
    neighbours
        False judges each node alone.
    facts
        What is known of each channel, by name.
    as_published, nu
        Judge by that detector alone, which leaves a share `nu` of each node's readings outside.
    """

    sensitivity: float = 1.0
    detector: str = "auto"
    neighbours: bool = True
    facts: dict[str, ChannelFacts] = {}
    as_published: bool = False
    nu: float = NU

    def __post_init__(self) -> None:
        if not 0 < self.sensitivity < math.inf:
            raise InputError(f"sensitivity must be a number above 0, not {self.sensitivity}")
        if self.detector not in DETECTORS:
            raise InputError(f"no detector {self.detector!r}: choose from {', '.join(DETECTORS)}")
        if self.as_published:
            self._check_published()
            msgspec.structs.force_setattr(self, "neighbours", False)

    def _check_published(self) -> None:
        if self.detector not in PAPERS:
            raise InputError(f"--as-published needs --detector, one of {', '.join(PAPERS)}")
        if not 0 < self.nu <= 1:
            raise InputError(f"nu must be above 0 and at most 1, not {self.nu}")
        if self.sensitivity != 1:
            raise InputError("--as-published takes no sensitivity: --nu says how much is flagged")

    def facts_of(self, channel: str) -> ChannelFacts:
        """The facts given for a channel, whatever the letter case."""
        known = {name.casefold(): facts for name, facts in self.facts.items()}
        return known.get(channel.casefold(), ChannelFacts())

    def check_facts(self, channels: Sequence[str]) -> None:
        """Refuse facts about a channel that is not there, which a misspelling would silence."""
        present = {channel.casefold() for channel in channels}
        for name in self.facts:
            if name.casefold() not in present:
                raise InputError(
                    f"the config names {name!r}, but the channels are {', '.join(channels)}"
                )


class _FactsFile(msgspec.Struct, forbid_unknown_fields=True):
    channels: dict[str, ChannelFacts]


def read_facts(path: str | Path) -> dict[str, ChannelFacts]:
    """The `[channels.NAME]` tables of a TOML file."""
    try:
        return msgspec.toml.decode(Path(path).read_text("utf-8-sig"), type=_FactsFile).channels
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise InputError(f"cannot use {path}: {error}") from error
