"""One plain sentence for each incident, which says only what its flagged values bear out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from motewatch.detect.codes import EVENT, KINDS, STUCK
from motewatch.detect.evidence import bounds
from motewatch.detect.evidence.rules import EVIDENCE
from motewatch.detect.evidence.shared.wording import Part
from motewatch.detect.model import Model
from motewatch.incidents.parts import Member, Run, is_unbroken, onset, parts_of, pooled
from motewatch.incidents.runs import MOVING

_EVIDENCE = {kind: each for each in EVIDENCE for kind in getattr(each, "KINDS", ())}
_EVIDENCE["bounds"] = bounds
_OF_NODES = {
    "unusual": "did not fit the rest in {:,} values over {}",
    "implicated": "came into doubt in {:,} values over {}, as its other channels went wrong",
}
_SPANS = (("days", 86_400e6, 2), ("h", 3_600e6, 2), ("min", 60e6, 2), ("s", 1e6, 0))
_NOTABLE = 0.1  # share of an incident's time from which its node's silence is mentioned


def explain(
    model: Model,
    members: Sequence[Member],
    silences: Mapping[int, Sequence[tuple[int, int]]],
    units: Mapping[str, str],
) -> str:
    """The sentence for an incident. `silences` are each node's starts and ends."""
    lead = max(members, key=lambda member: member.score)
    story = _Story(model, members, lead, units)
    if lead.kind == "silent":
        lasted = story.lasted(member.end - member.start for member in members)
        when = "in the last" if lead.failed else "for"
        return f"{story.nodes(members)} sent nothing {when} {lasted}"
    if lead.kind == "battery":
        return story.battery()
    if lead.kind == "event":
        return story.event()
    if len(members) == 1:
        said = story.in_parts()
    else:
        said = story.whole_node() if lead.kind in _OF_NODES else story.halt()
    if not lead.sure:
        said += ": possibly real"
    elif lead.kind == "stuck" and story.is_of_whole_nodes():
        said += f": a frozen {'logger' if story.is_of_one_node() else 'network'}"
    return said + story.silent_for(silences.get(lead.node, ()))


def duration(length: float, clock: bool) -> str:
    """A length of time in round words; of readings, where there is no clock."""
    if not clock:
        return f"{length:,.0f} reading{'' if round(length) == 1 else 's'}"
    name, size, _ = next(span for span in _SPANS if length >= span[1] * span[2])
    return f"{length / size:,.0f} {name}" if length >= 1e6 else f"{length / 1e6:.2g} s"


class _Story(NamedTuple):
    """An incident's members, of which `lead` has the highest score."""

    model: Model
    members: Sequence[Member]
    lead: Member
    units: Mapping[str, str]

    def in_parts(self) -> str:
        """One sensor's fault."""
        lead, said, end = self.lead, "", None
        for run in parts_of(lead, self.model.profiles["step"][lead.node, lead.channel]):
            said += " " if end is None else ", then " if run.first > end else ", and "
            said += self.describe(run, onset(run, lead), self.is_unbroken(run, lead))
            end = run.end if end is None else max(end, run.end)
        return self.subject([lead]) + said

    def event(self) -> str:
        ours = [member for member in self.members if member.channel == self.lead.channel]
        others = [member for member in self.members if member.channel != self.lead.channel]
        run = pooled([run for member in ours for run in member.runs if run.code == EVENT])
        unbroken = len(ours) == 1 and self.is_unbroken(run, self.lead)
        said = f"{self.subject(ours)} {self.describe(run, run.first, unbroken)}"
        said += ", and its neighbours changed too" * self.is_of_one_node()
        said += f", with changes in {self.channels(others)}" if others else ""
        return f"{said}: a real change, not a fault"

    def battery(self) -> str:
        lead, run = self.lead, pooled(self.lead.runs)
        lasted = self.lasted([run.end - run.first + self.model.intervals[lead.node]])
        low = f"{run.low:.7g} {self.units.get(self.channels([lead]), '')}".rstrip()
        times = f"in {run.readings:,} reading{'s' * (run.readings > 1)} over {lasted}"
        return f"{self.subject([lead])} was low {times}, down to {low}: the battery is running out"

    def whole_node(self) -> str:
        """What is found of a node as a whole, and laid at several of its channels."""
        kind = self.lead.kind
        run = pooled(
            [run for member in self.members for run in member.runs if run.code == KINDS.index(kind)]
        )
        lasted = self.lasted([run.end - run.first + self.interval(self.lead)])
        return f"{self.subject(self.members)} {_OF_NODES[kind].format(run.readings, lasted)}"

    def halt(self) -> str:
        """Several sensors that stuck, or lost their values, together."""
        subject = self.subject(self.members)
        lasted = self.lasted(m.end - m.start + self.interval(m) for m in self.members)
        if self.lead.kind == "missing":
            return f"{subject} had no value for {lasted}"
        whole = all(len(m.runs) == 1 and self.is_unbroken(m.runs[0], m) for m in self.members)
        verb = "was" if len({member.channel for member in self.members}) == 1 else "were"
        count = sum(
            run.readings for m in self.members for run in m.runs if run.code in (STUCK, MOVING)
        )
        lasting = f"for {lasted}" if whole else f"in {count:,} values over {lasted}"
        return f"{subject} {verb} stuck together {lasting}"

    def silent_for(self, silences: Iterable[tuple[int, int]]) -> str:
        start, end = min(onset(run, self.lead) for run in self.lead.runs), self.lead.end
        if not self.is_of_one_node() or end - start <= self.model.silences[self.lead.node]:
            return ""
        silent = sum(max(min(end, until) - max(start, since), 0) for since, until in silences)
        if silent < _NOTABLE * (end - start):
            return ""
        return f"; the node sent nothing for {self.lasted([silent])} of that time"

    def describe(self, run: Run, start: int, unbroken: bool) -> str:
        lead, model = self.lead, self.model
        long = self.lasted([run.end - start + self.interval(lead)])
        facts = run.value, run.expected, run.low, run.high, run.under, run.over
        channel, node = model.channels[lead.channel], model.nodes[lead.node]
        unit = model.settings.facts_of(channel, node).unit or self.units.get(channel, "")
        profile = model.profiles[lead.node, lead.channel]
        part = Part(run.kind, run.readings, long, unbroken, *facts, unit, profile)
        if run.kind == "moving":
            return f"moved between {part.reading(run.low)} and {part.reading(run.high)} over {long}"
        return _EVIDENCE[run.kind].describe(part)

    def is_unbroken(self, run: Run, member: Member) -> bool:
        return is_unbroken(run, member, self.interval(member))

    def interval(self, member: Member) -> float:
        """The time that one reading stands for."""
        return self.model.profiles["interval"][member.node, member.channel]

    def lasted(self, lengths: Iterable[float]) -> str:
        lengths = list(lengths)
        least, most = (duration(pick(lengths), self.model.clock) for pick in (min, max))
        return least if least == most else f"{least} to {most}"

    def subject(self, members: Sequence[Member]) -> str:
        grid = len({m.node for m in members}) * len({m.channel for m in members})
        each = len({(m.node, m.channel) for m in members}) == grid
        return f"{self.channels(members)} {'on' if each else 'across'} {self.nodes(members)}"

    def nodes(self, members: Sequence[Member]) -> str:
        count = len({member.node for member in members})
        return f"{count:,} nodes" if count > 1 else f"node {self.model.nodes[members[0].node]}"

    def channels(self, members: Sequence[Member]) -> str:
        model, numbers = self.model, sorted({member.channel for member in members})
        node = model.nodes[self.lead.node] if self.is_of_one_node() else None
        names = [model.settings.name_of(model.channels[number], node) for number in numbers]
        return f"{len(names):,} channels" if len(names) > 2 else " and ".join(names)

    def is_of_one_node(self) -> bool:
        return all(member.node == self.lead.node for member in self.members)

    def is_of_whole_nodes(self) -> bool:
        """Whether it has several channels of its nodes, and most of those that are judged."""
        nodes = list({member.node for member in self.members})
        if len(self.members) < 2 * len(nodes):
            return False
        return 2 * len(self.members) > (self.model.profiles["interval"][nodes] > 0).sum()
