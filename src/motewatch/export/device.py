"""What goes on the device: a node of a model, or an estimator, with its levels centred."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from motewatch.boundary import Boundary, Centre, KernelSum, Waves
from motewatch.detect.days import DAY
from motewatch.detect.evidence.jump import IMPLAUSIBLE
from motewatch.detect.evidence.rules import is_never_sure
from motewatch.detect.evidence.shared.common import BAND
from motewatch.detect.joint.residuals import Relations, ResidualBoundary
from motewatch.detect.joint.strangeness import alarming_distance, depth_at
from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.export.literals import LARGEST
from motewatch.export.records import records
from motewatch.numerics.online import COUNT
from motewatch.tables.names import some
from motewatch.training.frequencies import frequency_matrix

# The fields of a PROFILE that are values of the channel, and not differences or counts.
_LEVELS = (
    "low",
    "high",
    "rest_low",
    "rest_high",
    "least",
    "most",
    "low_end",
    "high_end",
    "restart",
)
_LONGEST_MEMORY = 2**16  # readings: a float cannot take steps much finer than one part in these
_WEEK = 7 * DAY


class Node(NamedTuple):
    id: str
    clock: bool
    interval: float  # in seconds, or else in reading numbers
    profiles: list[dict[str, float]]
    joint: dict[str, float]
    weights: np.ndarray  # of each channel's level in the blame; -1 if the boundary does not take it
    features: dict[str, bool]  # the rules that some channel needs; the others take no flash


class Learning(NamedTuple):
    nu: float
    forgetting: float
    rows: float  # that the ball has seen so far


@dataclass(frozen=True, eq=False)
class Device:
    """A detector as the device will hold it.

    Attributes
    ----------
    origins
        Taken from each channel before it is narrowed to a float.
    needs_doubles
        Whether 32 bits are too few for some channel until its origin has been taken.
    boundary, columns
        The boundary, if any, and the channels that it takes.
    relations
        If the boundary is around residuals: their relations, in seconds and from the origins.
    """

    channels: tuple[str, ...]
    origins: np.ndarray
    needs_doubles: bool
    boundary: Boundary | None
    columns: list[int]
    node: Node | None = None
    learning: Learning | None = None
    relations: Relations | None = None

    def with_boundary(self, boundary: Boundary) -> "Device":
        """The device with another kernel sum, and a node's limit moved to its radius."""
        if not self.node:
            return replace(self, boundary=boundary)
        assert isinstance(boundary.head, KernelSum)
        limits = self.node.joint | {"ceiling": 1 + boundary.head.offset}
        depth = depth_at(limits["ceiling"], boundary.squared_radius)
        limits["typical"] = min(limits["typical"], depth / 2)
        limits["limit"] = depth - limits["typical"]
        return replace(self, boundary=boundary, node=self.node._replace(joint=limits))


def rounding(values: Any) -> np.ndarray:
    """The gap between floats of this size."""
    return np.abs(values) * 2.0**-23


def node_device(model: Model, node: str, learn: bool) -> Device:
    """One node's own detection."""
    if node not in model.index:
        raise InputError(f"the model has no node {node!r}: its nodes are {some(model.nodes)}")
    row = model.index[node]
    profiles, boundary = model.profiles[row], model.boundaries[row] if model.alarming[row] else None
    if model.settings.as_published and boundary:
        return _published_device(model, row, boundary, learn)
    if model.settings.as_published or not profiles["interval"].any():
        raise InputError(f"node {node!r} had too few readings for the model to learn anything")
    for channel, step in zip(model.channels, profiles["step"], strict=True):
        if 0 < step < math.inf and not 1e3 / LARGEST < step < LARGEST / 1e3:
            raise InputError(
                f"floats cannot follow {channel!r} by steps of {step:g}: use other units"
            )
    origins = profiles["centre"]
    coarse = rounding(origins) > np.minimum(profiles["step"], profiles["rough"]) / 16
    # A counter's limits are wide, but each count must show, or it would seem stuck.
    counting = np.isinf(profiles["above"]) & (profiles["rate"] > 0)
    coarse |= counting & (rounding(origins) > profiles["rate"] / 16)
    tick = 1e-6 if model.clock else 1.0
    fields = [_profile(profile, tick, coarse.any()) for profile in profiles]
    features = {
        "ANGLES": profiles["period"].any(),
        "RATIOS": np.isfinite(profiles["ratios_above"][profiles["interval"] > 0]).any(),
        "COUNTERS": np.isfinite(profiles["fall"]).any(),
        "RANGES": np.isfinite([profiles["least"], profiles["most"]]).any(),
    }
    limits, interval = _as_dict(model.joints[row]), tick * (model.intervals[row] or 1)
    learning = _learning(model, row, boundary) if learn else None
    if boundary and limits["ceiling"] > 0:
        boundary = replace(boundary, squared_radius=alarming_distance(limits))
    columns, relations = np.flatnonzero(profiles["joined"]).tolist(), None
    if isinstance(boundary, ResidualBoundary):
        spans, means = boundary.relations.spans, boundary.relations.means
        means = means - np.tile(origins[columns], 2)
        relations = boundary.relations._replace(spans=tick * spans, means=means)
    weights = np.where(
        profiles["joined"], 1 / np.fmax(profiles["above"] + profiles["below"], 1 / LARGEST), -1
    )
    own = Node(node, model.clock, interval, fields, limits, weights, features)
    doubles = coarse.any()
    return Device(model.channels, origins, doubles, boundary, columns, own, learning, relations)


def _learning(model: Model, row: int, boundary: Boundary | None) -> Learning:
    if not boundary or model.settings.detector != "online":
        raise InputError(
            "learning on the device needs a node with channels that go together, "
            "in a model from `scan --detector online`"
        )
    readings = _WEEK / (model.intervals[row] or 1)
    memory = min(max(readings, 256), _LONGEST_MEMORY) if model.clock else 10_000
    return Learning(model.settings.nu, 1 / memory, memory)


def _published_device(model: Model, row: int, boundary: Boundary, learn: bool) -> Device:
    """As the estimator, but given all of the model's channels."""
    device = estimator_device(boundary, learn=False)
    columns, origins = np.flatnonzero(model.profiles["joined"][row]), np.zeros(len(model.channels))
    origins[columns] = device.origins
    learning = _learning(model, row, boundary) if learn else None
    own: dict[str, Any] = {"channels": model.channels, "origins": origins, "learning": learning}
    return replace(device, columns=columns.tolist(), **own)


def estimator_device(estimator: Any, learn: bool) -> Device:
    """A fitted estimator, or a bare `Boundary`."""
    boundary = getattr(estimator, "boundary_", estimator)
    if not isinstance(boundary, Boundary):
        raise InputError(f"{type(estimator).__name__} is neither a model nor a fitted detector")
    learning = None
    if learn:
        if not hasattr(estimator, "partial_fit"):
            raise InputError("only a robust OnlineQuarterSphere can learn on the device")
        forgetting = max(estimator.forgetting, 1 / _LONGEST_MEMORY)
        learning = Learning(estimator.nu, forgetting, estimator.tally_[COUNT])
    boundary, width = _recentred(boundary)
    origins = boundary.shift
    coarse = rounding(origins) > boundary.scale * width / 100
    columns = list(range(len(origins)))
    names = getattr(estimator, "feature_names_in_", [f"x{column}" for column in columns])
    return Device(tuple(names), origins, coarse.any(), boundary, columns, None, learning)


def _as_dict(record: Any) -> dict[str, Any]:
    return dict(zip(record.dtype.names, record.tolist(), strict=True))


def _profile(profile: Any, tick: float, coarse: bool) -> dict[str, float]:
    """The fields of an `mw_profile`. If `coarse`, values never come as uncentred floats."""
    values = _as_dict(profile)
    centre = values["centre"]

    def blur(*names: str) -> float:
        """A value that comes as a float is rounded twice, and may miss a level that it equals."""
        levels = np.array([centre, *(values[name] for name in names)])
        return 2 * rounding(levels[np.isfinite(levels)] - coarse * centre).max()

    values["blur"] = blur("low", "high", "rest_low", "rest_high")
    values["least"] -= blur("least")
    values["most"] += blur("most")
    values |= {name: values[name] - centre for name in _LEVELS}
    values["interval"] *= tick
    values["held"] = math.inf if values["jumps_by_nature"] else values["hold"]
    values["plausible"] = IMPLAUSIBLE * (abs(centre) + values["above"])
    off = values["blur"] if values["switches_off"] else -1.0
    values["unsure"] = math.inf if is_never_sure(profile) else off
    values["band"] = BAND * values["step"]
    return {name: values[name] for name in records()["profile"]}


def _recentred(boundary: Boundary) -> tuple[Boundary, float]:
    """The same boundary with its shift amid the data, and the width of its detail in scales.

    A numeric gamma leaves the columns as they were given, which may be far from zero.
    """
    head = boundary.head
    if boundary.layers or (isinstance(head, KernelSum) and head.degree):
        return boundary, 1.0
    if isinstance(head, Centre):
        middle, width = head.centre, boundary.squared_radius**0.5 or 1.0
        head = Centre(0 * middle)
    elif isinstance(head, Waves):
        middle, width = (head.low + head.high) / 2, 1 / np.abs(head.draws).max()
        phases = head.phases + middle @ frequency_matrix(head.draws, head.stride, head.inputs)
        head = replace(
            head, phases=phases % (2 * np.pi), low=head.low - middle, high=head.high - middle
        )
    else:
        middle, width = np.median(head.centres, axis=0), head.gamma**-0.5
        head = replace(head, centres=head.centres - middle)
    return replace(boundary, shift=boundary.shift + middle * boundary.scale, head=head), width
