"""Checks an incident's sentence against the readings, one claim at a time.

It knows only the words, and the written tables. A clause that it cannot read is a failure.
"""

import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl

NUMBER = r"-?[\d,]*\d(?:\.\d+)?(?:e[-+]\d+)?"
LENGTH = r"[\d,.]+ (?:days|h|min|s)"
MOMENT = r"\d+ \w+ \d{4} \d\d:\d\d"
_SECONDS = {"days": 86_400, "h": 3_600, "min": 60, "s": 1}
_LASTING = (
    rf"(?:(?:for|over) (?P<whole>{LENGTH})|in (?P<count>[\d,]+) readings? over (?P<span>{LENGTH}))"
)
_VALUES = rf"(?:(?P<only>{NUMBER})|values from (?P<low>{NUMBER}) to (?P<high>{NUMBER}))"
_AWAY = (
    rf"(?:(?:between (?P<below>{NUMBER}) below and (?P<above>{NUMBER}) above"
    rf"|(?:as much as )?(?P<gap>{NUMBER}) (?P<side>above|below)) what was expected|at {_VALUES})"
)
_WORST = rf"(?P<worst>{NUMBER})(?: where (?P<expected>{NUMBER}) was expected)?"
_RANGE = rf"(?P<least>{LENGTH})(?: to (?P<most>{LENGTH}))?"
CLAUSES = [
    ("stuck", rf"was stuck at {_VALUES} {_LASTING}"),
    ("spike", rf"jumped to {_WORST}"),
    ("spike", rf"was far off {_LASTING}, at worst {_WORST}"),
    ("offset", rf"was offset {_AWAY} {_LASTING}"),
    ("drift", rf"drifted {_AWAY} {_LASTING}"),
    ("drift", rf"was far from its usual level {_LASTING}, at {_VALUES}"),
    ("noise", rf"was far noisier than usual {_LASTING}"),
    ("unusual", rf"did not fit the other channels {_LASTING}, at {_VALUES}"),
    ("implicated", rf"was in doubt {_LASTING}, as other channels of its node went wrong"),
    ("runaway", rf"kept moving {_LASTING} while its neighbours stood still"),
    ("event", rf"was {_AWAY} {_LASTING}"),
]


def is_about(text, number):
    """Whether a number rounds to what was written."""
    digits = len(text.partition(".")[2])
    return abs(float(text.replace(",", "")) - number) <= 0.501 * 10**-digits + 1e-6 * abs(number)


def seconds(length):
    """The least and the most that a length in round words can stand for."""
    number, unit = length.replace(",", "").split()
    return (float(number) - 0.5) * _SECONDS[unit], (float(number) + 0.5) * _SECONDS[unit]


class Log:
    """`readings` is readings.csv; `flagged` has each flagged value's kind and expectation."""

    def __init__(self, readings, flagged, units):
        self.units, self.end = units, readings["time"].max()
        self.nodes = {n: rows.sort("time") for (n,), rows in readings.group_by("node")}
        self.flagged = {n: rows.sort("time") for (n,), rows in flagged.group_by("node")}

    def values(self, node, channel, start, end):
        rows = self.nodes[node].filter(pl.col("time").is_between(start, end))
        return rows.select("time", value=pl.col(channel), flag=pl.col(f"{channel}_qc"))

    def interval(self, node, channel):
        """A generous idea of the time that one reading stands for."""
        times = self.nodes[node].drop_nulls(channel)["time"]
        return 3 * times.diff().median().total_seconds()

    def check(self, incident):
        sentence = incident["explanation"]
        if incident["kind"] == "silent":
            return self._silence(incident, sentence)
        if unit := self.units.get(incident["channel"]):
            sentence = re.sub(rf"(?<=\d) {re.escape(unit)}(?!\w)", "", sentence)
        sentence, _, silent = sentence.partition("; the node sent nothing for ")
        sentence, _, verdict = sentence.partition(": ")
        subject = r"(.+?) (?:on|across) (?:node (\S+)|([\d,]+) nodes) (.*)"
        channels, node, count, rest = re.fullmatch(subject, sentence).groups()
        flags = pl.concat(self.flagged[node] for node in incident["nodes"])
        flags = flags.filter(incident=incident["id"]).sort("time")
        assert flags.height == incident["readings"]
        self._verdict(verdict, incident, flags)
        self._silent_within(silent, incident)
        if incident["kind"] == "event":
            rest, _, others = rest.partition(", with changes in ")
            rest = rest.removesuffix(", and its neighbours changed too")
            self._channels(others, flags.filter(pl.col("channel") != channels))
            flags = flags.filter(channel=channels)
        self._channels(channels, flags)
        assert set(flags["node"]) == {node} if node else flags["node"].n_unique() == int(count)
        if found := re.fullmatch(rf"had no value for {_RANGE}", rest):
            return self._absence(found, flags)
        if found := re.fullmatch(
            rf"(?:was|were) stuck together (for|in [\d,]+ values over) {_RANGE}", rest
        ):
            return self._freeze(found, flags, incident["start"])
        for kind, verb in ("unusual", "did not fit the rest"), ("implicated", "came into doubt"):
            if found := re.match(rf"{verb} in ([\d,]+) values over ({LENGTH})", rest):
                flags = flags.filter(kind=kind)
                assert is_about(found[1], flags.height)
                self._witnesses(kind, flags)
                return self._spans(found[2], flags, flags["time"][0])
        parts, ends = re.split(r", (then|and) (?=was|jumped|drifted|did|kept|moved)", rest), []
        for joint, clause in zip(["and", *parts[1::2]], parts[::2], strict=True):
            times = self._clause(clause, flags, incident)
            assert joint == "and" or times[0] > max(ends), "then"
            ends.append(times[-1])
        return None

    def check_standing(self, standing):
        """The dates and shares in why a node needs attention."""
        reason, rows = standing["reason"], self.nodes[standing["node"]]
        minute = pl.col("time").dt.replace_time_zone(None).dt.truncate("1m")

        def since(text):
            return rows.filter(minute >= datetime.strptime(text, "%d %b %Y %H:%M"))

        assert standing["readings"] == rows.height
        assert standing["failed"] == (rows["qc_flag"] == 4).sum()
        for length, when in re.findall(rf"silent for ({LENGTH}), since ({MOMENT})", reason):
            assert since(when).select(minute).n_unique() == 1
            least, most = seconds(length)
            assert least <= (self.end - rows["time"][-1]).total_seconds() <= most
        for names, when in re.findall(rf"([^;]+?) without a value \w+ ({MOMENT}),? ?", reason):
            for channel in re.split(", | and ", names.strip()):
                assert channel.endswith(" more") or since(when)[channel].count() <= 1
        for names, when in re.findall(rf"([^;]+?) faulty \w+ ({MOMENT}),? ?", reason):
            for channel in re.split(", | and ", names.strip()):
                if not channel.endswith(" more"):
                    flags = since(when).drop_nulls(channel)[f"{channel}_qc"]
                    assert flags.tail(100).is_in([3, 4]).any()
        for share, when in re.findall(rf"([\d.]+)% of its readings(?: since ({MOMENT}))?", reason):
            failed = (since(when) if when else rows)["qc_flag"] == 4
            assert abs(float(share) - 100 * failed.mean()) < 0.2
        for names in re.findall(r"(?:never had a value of|has no) ([^;]+)", reason):
            for channel in re.split(", | and ", names):
                assert channel.endswith(" more") or not rows[channel].count()

    def _channels(self, said, flags):
        names = set(flags["channel"])
        assert said == f"{len(names)} channels" or set(said.split(" and ")) - {""} == names

    def _verdict(self, verdict, incident, flags):
        failed = (flags["flag"] == 4).any()
        if verdict.startswith(("a real change", "possibly real")):
            assert not failed
        elif verdict:
            one = len(incident["nodes"]) == 1
            assert verdict == f"a frozen {'logger' if one else 'network'}"
            assert flags["channel"].n_unique() > 1
        assert verdict.startswith("a real change") == (incident["kind"] == "event")

    def _gaps(self, node, start, end):
        """The seconds from each of a node's readings to the next, or to the end, within a time."""
        times = self.nodes[node]["time"].append(
            pl.Series([self.end], dtype=self.nodes[node]["time"].dtype)
        )
        return (
            times.filter(times.is_between(start, end)).diff().drop_nulls().dt.total_microseconds()
            / 1e6
        )

    def _silence(self, incident, sentence):
        found = re.fullmatch(
            rf"(?:node (\S+)|([\d,]+) nodes) sent nothing (for|in the last) {_RANGE}", sentence
        )
        assert (
            incident["nodes"] == [found[1]] if found[1] else len(incident["nodes"]) == int(found[2])
        )
        gaps = [
            self._gaps(node, incident["start"], incident["end"]).max() for node in incident["nodes"]
        ]
        self._range(found, gaps, 0)
        lasts = (self.nodes[node]["time"][-1] for node in incident["nodes"])
        assert all(last < incident["end"] for last in lasts) == (found[3] == "in the last")

    def _silent_within(self, said, incident):
        """A long silence within one node's fault is told, and what is told is so."""
        if len(incident["nodes"]) > 1 or incident["kind"] == "event":
            return
        start, end, node = incident["start"], incident["end"], incident["node"]
        gaps, usual = self._gaps(node, start, end), self.interval(node, incident["channel"])
        if said:
            least, most = seconds(said.removesuffix(" of that time"))
            assert gaps.max() <= most
            assert gaps.filter(gaps > usual).sum() >= least
        else:
            assert (gaps.max() or 0) < max(0.2 * (end - start).total_seconds(), 200 * usual)

    def _range(self, found, lengths, slack):
        for said, length in (found["least"], min(lengths)), (found["most"], max(lengths)):
            least, most = seconds(said or found["least"])
            assert least - slack <= length <= most + slack

    def _stretch(self, flags, same):
        """How long a sensor's values stayed the `same`, around some of its flags."""
        node, channel, first, last = (
            *flags.select("node", "channel").row(0),
            *flags["time"][[0, -1]],
        )
        rows = self.nodes[node].select("time", value=pl.col(channel))
        others = rows.filter(~same)["time"]
        assert not others.is_between(first, last).any()
        before = others.filter(others < first).max() or rows["time"][0]
        return (last - before).total_seconds(), self.interval(node, channel)

    def _absence(self, found, flags):
        sensors = flags.partition_by("node", "channel")
        lengths, slacks = zip(
            *(self._stretch(f, pl.col("value").is_null()) for f in sensors), strict=True
        )
        self._range(found, lengths, max(slacks))

    def _freeze(self, found, flags, start):
        least, most = seconds(found["least"])[0], seconds(found["most"] or found["least"])[1]
        sensors = flags.partition_by("node", "channel")
        assert found[1] in ("for", f"in {flags.filter(kind='stuck').height:,} values over")
        assert max(f["time"][0] for f in sensors) <= min(
            f["time"][-1] for f in sensors
        ) + timedelta(seconds=most / 2)
        for own in sensors:
            stuck = own.filter(kind="stuck")
            assert 3 * stuck.height >= own.height
            assert (own["time"][-1] - own["time"][0]).total_seconds() <= most
            slack = self.interval(*own.select("node", "channel").row(0))
            assert (own["time"][-1] - start).total_seconds() + slack >= least
            if found[1] == "for":
                same = pl.col("value").is_between(*stuck["value"].sort()[[0, -1]]).fill_null(True)
                length, slack = self._stretch(stuck, same)
                assert stuck["value"].n_unique() == 1
                assert length + slack >= least

    def _spans(self, said, flags, earliest):
        """The flags take up the time that was said, counted from no sooner than `earliest`."""
        (least, most), (first, last) = seconds(said), flags["time"][[0, -1]]
        assert (last - first).total_seconds() <= most
        assert (last - earliest).total_seconds() + self.interval(
            *flags.select("node", "channel").row(0)
        ) >= least

    def _clause(self, clause, flags, incident):
        """Checks one part, and gives the times of its flags."""
        if found := re.fullmatch(
            rf"moved between ({NUMBER}) and ({NUMBER}) over ({LENGTH})", clause
        ):
            return self._movement(found, flags.filter(kind="stuck"), incident)
        kind, found = next((k, f) for k, p in CLAUSES if (f := re.fullmatch(p, clause)))
        said = {name: text for name, text in found.groupdict().items() if text}
        flags = flags.filter(kind=kind)
        low, high = (said.get(end) or said.get("only") for end in ("low", "high"))
        if kind == "stuck":
            margin = 1e-6 * max(abs(float(low)), abs(float(high)))
            flags = flags.filter(
                pl.col("value").is_between(float(low) - margin, float(high) + margin)
            )
        values, gaps = flags["value"], flags["value"] - flags["expected"].fill_null(flags["value"])
        if low:
            assert is_about(low, values.min())
            assert is_about(high, values.max())
        if "worst" in said:
            furthest = flags.filter(gaps.abs() >= gaps.abs().max() * (1 - 1e-6))
            assert any(
                is_about(said["worst"], value)
                and is_about(said.get("expected", said["worst"]), expected)
                for value, expected in furthest.select("value", "expected").rows()
            )
            assert "expected" not in said or float(said["worst"]) != float(said["expected"])
        for name, gap in ("above", gaps.max()), ("below", -gaps.min()):
            if text := said.get("gap") if said.get("side") == name else said.get(name):
                assert float(text) > 0
                assert is_about(text, gap)
                assert "gap" not in said or gap >= gaps.abs().max()
        self._witnesses(kind, flags)
        self._extent(said, kind, flags, incident)
        return flags["time"]

    def _movement(self, found, flags, incident):
        """Both values were read, among many others, within so long a time."""
        ends = [
            flags.filter(pl.Series(is_about(found[k], v) for v in flags["value"])) for k in (1, 2)
        ]
        apart = np.subtract.outer(*(end["time"].to_physical().to_numpy() for end in ends))
        assert np.abs(apart).min() / 1e6 <= seconds(found[3])[1]
        slack = self.interval(incident["node"], incident["channel"])
        assert seconds(found[3])[0] <= (incident["end"] - incident["start"]).total_seconds() + slack
        assert flags["value"].n_unique() >= 4
        return pl.concat(end.head(1) for end in ends)["time"].sort()

    def _witnesses(self, kind, flags):
        """What is said of the node's other channels, and of other nodes."""
        node, channel = flags.select("node", "channel").row(0)
        if kind == "implicated":
            wrong = self.flagged[node].filter((pl.col("flag") == 4) | (pl.col("kind") == "noise"))
            twice = wrong["time"].filter(wrong["time"].is_duplicated())
            assert flags.filter(node=node)["time"].is_in(twice.implode()).mean() > 0.9
        elif kind == "runaway":
            before = timedelta(seconds=self.interval(node, channel))
            span = flags["time"][0] - before, flags["time"][-1]
            moved = {
                n: self.values(n, channel, *span)["value"].diff().abs().sum() for n in self.nodes
            }
            assert moved.pop(node) > 4 * np.median(list(moved.values()))

    def _extent(self, said, kind, flags, incident):
        node, channel = flags.select("node", "channel").row(0)
        first, last = flags["time"][[0, -1]]
        earliest = incident["start"] if kind == "stuck" else first
        if "count" in said:
            assert is_about(said["count"], flags.height)
            self._spans(said["span"], flags, earliest)
        elif "whole" in said:
            self._spans(said["whole"], flags, earliest)
            rows = self.values(node, channel, first, last).drop_nulls()
            assert flags.height >= 0.95 * rows.height
            if kind == "stuck":
                since = last - timedelta(
                    seconds=seconds(said["whole"])[0] - self.interval(node, channel)
                )
                values = self.values(node, channel, min(since, first), last)["value"].drop_nulls()
                low, high = flags["value"].min(), flags["value"].max()
                north = (values % 360 == 0) & (low % 360 == 0)  # a bearing of 0 is one of 360
                assert (values.is_between(low, high) | north).mean() >= 0.97
        else:  # it jumped once
            assert flags.height == 1
            values = self.nodes[node].drop_nulls(channel)
            at = values["time"].search_sorted(first, "left")
            assert at == 0 or np.ptp(values[channel][at - 1 : at + 2].to_numpy()) > 0
