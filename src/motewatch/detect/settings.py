"""What a user may say about a scan. None of it is needed."""

import math
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec

from motewatch.errors import InputError

PAPERS = ("quarter-sphere", "svdd", "toeplitz", "online", "deep")
DETECTORS = ("auto", *PAPERS, "none")
NU = 0.05


class ChannelFacts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What is known of a channel.

    Attributes
    ----------
    min, max
        Its physical range.
    angle, counter
        They are inferred unless given.
    sensitivity
        Multiplies that of the whole scan.
    judge
        False leaves it "not evaluated".
    unit, name, standard_name
        Its unit, what to call it, and its name in the CF standard name table.
    nodes
        What differs on some nodes, by name or by a pattern such as `well-*`. A later one wins.
    """

    min: float = -math.inf
    max: float = math.inf
    angle: bool | None = None
    counter: bool | None = None
    sensitivity: float | None = None
    judge: bool | None = None
    unit: str | None = None
    name: str | None = None
    standard_name: str | None = None
    nodes: dict[str, "ChannelFacts"] = {}

    def __post_init__(self) -> None:
        if not self.min < self.max:
            raise InputError("a channel's min must be below its max")
        if self.sensitivity is not None:
            _check_sensitivity(self.sensitivity)
        if any(facts.nodes for facts in self.nodes.values()):
            raise InputError("what is said of some nodes cannot have nodes of its own")

    @property
    def asks_for_judging(self) -> bool:
        """Whether more is said than what to call the channel."""
        bare = msgspec.structs.replace(self, unit=None, name=None, standard_name=None, nodes={})
        return bare != _UNSAID or any(facts.asks_for_judging for facts in self.nodes.values())

    def on(self, node: str) -> "ChannelFacts":
        """The facts that hold on one node."""
        given: dict[str, Any] = {"nodes": {}}
        for pattern, facts in self.nodes.items():
            if _matches(node, pattern):
                pairs = msgspec.structs.asdict(facts).items()
                given |= {name: said for name, said in pairs if said != getattr(_UNSAID, name)}
        return msgspec.structs.replace(self, **given) if self.nodes else self


def _check_sensitivity(sensitivity: float) -> None:
    if not 0 < sensitivity < math.inf:
        raise InputError(f"sensitivity must be a number above 0, not {sensitivity}")


def _matches(node: str, pattern: str) -> bool:
    node, pattern = node.casefold(), pattern.casefold()
    return node == pattern or fnmatchcase(node, pattern)


_UNSAID = ChannelFacts()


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
    dataset
        What to say of the whole in a NetCDF or Parquet file, such as its `title`.
    """

    sensitivity: float = 1.0
    detector: str = "auto"
    neighbours: bool = True
    facts: dict[str, ChannelFacts] = {}
    as_published: bool = False
    nu: float = NU
    dataset: dict[str, str] = {}

    def __post_init__(self) -> None:
        _check_sensitivity(self.sensitivity)
        msgspec.structs.force_setattr(self, "detector", str(self.detector).casefold())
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

    def facts_of(self, channel: str, node: str | None = None) -> ChannelFacts:
        """The facts given for a channel, whatever the letter case: on one node, or on most."""
        known = {name.casefold(): facts for name, facts in self.facts.items()}
        facts = known.get(channel.casefold(), _UNSAID)
        return facts if node is None else facts.on(node)

    def name_of(self, channel: str, node: str | None = None) -> str:
        """What to call a channel when speaking to people."""
        return self.facts_of(channel, node).name or channel

    def for_learning(self) -> "Settings":
        """With every sensitivity at 1."""

        def plain(facts: ChannelFacts) -> ChannelFacts:
            nodes = {pattern: plain(own) for pattern, own in facts.nodes.items()}
            return msgspec.structs.replace(facts, sensitivity=None, nodes=nodes)

        facts = {channel: plain(facts) for channel, facts in self.facts.items()}
        return msgspec.structs.replace(self, sensitivity=1.0, facts=facts)

    def check_facts(self, channels: Sequence[str]) -> None:
        """Refuse facts about a channel that is not there, which a misspelling would silence."""
        present = {channel.casefold() for channel in channels}
        for name in self.facts:
            if name.casefold() not in present:
                raise InputError(
                    f"the config names {name!r}, but the channels are {', '.join(channels)}"
                )

    def unmatched(self, nodes: Sequence[str]) -> list[str]:
        """The names and patterns of nodes that are none of these."""
        patterns = dict.fromkeys(name for facts in self.facts.values() for name in facts.nodes)
        return [pattern for pattern in patterns if not any(_matches(n, pattern) for n in nodes)]


class Config(msgspec.Struct, forbid_unknown_fields=True):
    """The tables of a `--config` file."""

    channels: dict[str, ChannelFacts] = {}
    dataset: dict[str, str] = {}

    def __post_init__(self) -> None:
        for name in self.dataset:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
                raise InputError(f"{name!r} cannot name an attribute: use letters, digits and _")


def read_config(config: str | Path | Mapping[str, Any]) -> Config:
    """From a TOML file, a dict of the same shape, or a dict of just its channels."""
    try:
        if not isinstance(config, Mapping):
            return msgspec.toml.decode(Path(config).read_text("utf-8-sig"), type=Config)
        tables = msgspec.to_builtins(dict(config), enc_hook=lambda number: number.item())
        whole = tables.keys() <= set(Config.__struct_fields__)
        return msgspec.convert(tables if whole else {"channels": tables}, Config)
    except (OSError, ValueError, TypeError, AttributeError, msgspec.MsgspecError) as error:
        name = "the config" if isinstance(config, Mapping) else config
        raise InputError(f"cannot use {name}: {error}") from error
