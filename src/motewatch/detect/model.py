"""All that is learnt about a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from motewatch.boundary import Boundary
from motewatch.detect.channels.facts import fact_table, sensitivities
from motewatch.detect.joint.residuals import Stack
from motewatch.detect.joint.strangeness import FAINTEST
from motewatch.detect.records import JOINT, LIMITS, LINK, NOT_ON_A_MOTE, OFF, blank_profiles
from motewatch.detect.settings import Settings


@dataclass(frozen=True, eq=False)
class Model:
    """A learnt network. Arrays have a row for each node.

    Attributes
    ----------
    clock
        True if times are microseconds, False if they are reading numbers.
    profiles
        A PROFILE record for each channel: its limits.
    intervals, silences
        The usual time between readings, and the gap after which a node is called silent.
    neighbours, links
        The neighbours' rows (-1 for none), and a LINK record for each of them and each channel.
    boundaries, joints
        The boundary around the channels together (or None), and its JOINT record.
    """

    nodes: tuple[str, ...]
    channels: tuple[str, ...]
    clock: bool
    settings: Settings
    profiles: np.ndarray
    intervals: np.ndarray
    silences: np.ndarray
    neighbours: np.ndarray
    links: np.ndarray
    boundaries: tuple[Boundary | None, ...]
    joints: np.ndarray

    @classmethod
    def blank(
        cls, nodes: Sequence[str], channels: Sequence[str], clock: bool, settings: Settings
    ) -> "Model":
        """A model that knows nothing, and so flags every reading "not evaluated"."""
        count, width = len(nodes), len(channels)
        return cls(
            nodes=tuple(nodes),
            channels=tuple(channels),
            clock=clock,
            settings=settings,
            profiles=blank_profiles(count, width),
            intervals=np.zeros(count),
            silences=np.full(count, np.inf),
            neighbours=np.empty((count, 0), np.int32),
            links=np.empty((count, 0, width), LINK),
            boundaries=(None,) * count,
            joints=np.zeros(count, JOINT),
        )

    @cached_property
    def index(self) -> dict[str, int]:
        """Each node's row."""
        return {node: row for row, node in enumerate(self.nodes)}

    @cached_property
    def stack(self) -> Stack:
        """The nodes' relations, as the compiled loop takes them."""
        return Stack.of(self.boundaries, self.profiles["joined"])

    @cached_property
    def alarming(self) -> np.ndarray:
        """Whether each node's boundary can raise a flag."""
        deepest = np.where(self.joints["ceiling"] > 0, -np.log(FAINTEST), np.inf)
        limits = self.joints["limit"]
        return (limits > 0) & (self.joints["typical"] + limits < deepest)

    def tuned(self, settings: Settings) -> "Model":
        """The model at another sensitivity, with other facts, or without neighbours."""
        before = sensitivities(self.settings, self.nodes, self.channels)
        model = replace(self, settings=settings)._obeying(before)
        kept = slice(None if settings.neighbours else 0)
        neighbours, links = self.neighbours[:, kept].copy(), self.links[:, kept].copy()
        return replace(model, neighbours=neighbours, links=links)

    def _obeying(self, before: np.ndarray) -> "Model":
        """As its settings say, given the sensitivity that each sensor's limits have now."""
        profiles, joints = self.profiles.copy(), self.joints.copy()
        settings, names = self.settings, (self.nodes, self.channels)
        after = sensitivities(settings, *names)
        for limit in LIMITS:
            profiles[limit] *= before / after
        # A boundary is as sensitive as the least sensitive of the channels that it takes.
        taken = profiles["joined"] | ~profiles["joined"].any(axis=1, keepdims=True)
        old, new = (each.min(axis=1, where=taken, initial=1e300) for each in (before, after))
        joints["limit"] *= (old / new) ** 2
        profiles["least"], profiles["most"] = (
            fact_table(settings, end, *names) for end in ("min", "max")
        )
        unjudged = fact_table(settings, "judge", *names) == 0
        profiles["interval"][unjudged] = 0
        boundaries = list(self.boundaries)
        for row in np.flatnonzero((unjudged & profiles["joined"]).any(axis=1)):
            boundaries[row], profiles["joined"][row], joints[row] = None, False, 0
        return replace(self, profiles=profiles, joints=joints, boundaries=tuple(boundaries))

    def on_a_mote(self) -> "Model":
        """The model with only the evidence that its exported C has."""
        model = self.tuned(msgspec.structs.replace(self.settings, neighbours=False))
        for name in NOT_ON_A_MOTE:
            model.profiles[name] = OFF[name]
        return model

    def including(self, nodes: Sequence[str]) -> "Model":
        """The model with rows added for those of `nodes` that it lacks.

        A new node has no neighbours, and is judged as the most typical known node would be.
        """
        new = [node for node in dict.fromkeys(nodes) if node not in self.index]
        if not new:
            return self
        if not self.nodes:
            return Model.blank(new, self.channels, self.clock, self.settings)
        known = len(self.nodes)
        rows = np.append(np.arange(known), np.full(len(new), self._typical))
        neighbours = self.neighbours[rows]
        neighbours[known:] = -1
        profiles = self.profiles[rows]
        profiles["joined"][known:] &= known == 1
        stranger, joints = self.boundaries[0] if known == 1 else None, self.joints[rows]
        if not stranger:
            joints[known:] = 0
        return replace(
            self,
            nodes=(*self.nodes, *new),
            profiles=profiles,
            intervals=self.intervals[rows],
            silences=self.silences[rows],
            neighbours=neighbours,
            links=self.links[rows],
            boundaries=self.boundaries + (stranger,) * len(new),
            joints=joints,
        )._obeying(sensitivities(self.settings, self.nodes, self.channels)[rows])

    @cached_property
    def _typical(self) -> int:
        """Of the nodes that know most channels, the one whose centres rank nearest the middle."""
        ranks = self.profiles["centre"].argsort(axis=0).argsort(axis=0)
        off_middle = np.abs(ranks - (len(self.nodes) - 1) / 2).sum(axis=1)
        return int(np.lexsort((off_middle, (self.profiles["interval"] == 0).sum(axis=1)))[0])
