"""A `Boundary` as tables in flash, and the calls to the runtime that score a row by them."""

from dataclasses import dataclass, field

import numpy as np

from motewatch.boundary import Centre, KernelSum, Layer, Residual, Sigmoid, Waves
from motewatch.detect.joint.blame import rebuilds
from motewatch.detect.joint.residuals import Relations
from motewatch.export.device import Device, rounding
from motewatch.export.literals import single

_SLACK = 1e-5  # of the radius, so that rounding leaves a row that is on the boundary inside


@dataclass
class Scorer:
    """The parts of the generated `judge_boundary`.

    Attributes
    ----------
    rows, features, width
        The size of each array on the stack; the one that the head sees, and its size.
    steps, measure, decision
        C that fills those arrays, that gives the head's `measure`, and that is negative outside.
    parts
        The files of the runtime that are called.
    blames
        Whether the steps also say which channel is to blame.
    """

    width: int
    tables: dict[str, np.ndarray] = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    features: str = "values"
    steps: list[str] = field(default_factory=list)
    measure: str = ""
    decision: str = "measure"
    parts: set[str] = field(default_factory=lambda: {"boundary"})
    blames: bool = False


def scorer_of(device: Device) -> Scorer | None:
    if not (boundary := device.boundary):
        return None
    shift = boundary.shift - (0 if device.relations else device.origins[device.columns])
    scorer, layers = Scorer(len(shift)), boundary.layers
    if device.node:  # its row is a copy already
        scorer.features = "scaled"
    else:
        _add_copy(scorer, device)
    if not device.node or shift.any() or (boundary.scale != 1).any():
        scorer.tables["scaling"] = _table(shift, 1 / boundary.scale)
        scorer.steps.append(f"if (!mw_scale(scaling, {scorer.width}, scaled)) return NAN")
    for layer in layers:
        _add_layer(scorer, layer)
    if device.node:
        scorer.tables["weights"] = device.node.weights
    if device.relations:
        _add_relations(scorer, device.relations)
    elif device.node and rebuilds(boundary):
        scorer.steps.append(f"*blamed = mw_largest({scorer.features}, {scorer.width})")
        scorer.blames = True
    head, radius = boundary.head, boundary.squared_radius
    if device.learning:
        scorer.parts.add("online")
    elif device.node and device.node.joint["by_blame"]:
        scorer.measure = f"mw_standing_out({scorer.features}, {scorer.width}, *blamed)"
    elif isinstance(head, Centre):
        scorer.tables["head"] = head.centre
        scorer.measure = f"mw_squared_distance(head, {scorer.width}, {scorer.features})"
        scorer.decision = f"{single(radius * (1 + _SLACK))} - measure"
    elif isinstance(head, Waves):
        _add_waves(scorer, head, radius)
    elif head.degree:
        _add_polynomial(scorer, head, radius)
    elif device.node:
        scorer.tables["head"] = _table(head.centres, head.weights)
        sizes = f"{len(head.weights)}, {scorer.width}"
        scorer.measure = f"mw_rbf_sum(head, {sizes}, {scorer.features}, {single(head.gamma)})"
        scorer.parts.add("rbf")
    else:
        given = np.abs(shift if device.needs_doubles else boundary.shift) / boundary.scale
        _add_rbf(scorer, head, radius, blur=rounding(given + 8))
    return scorer


def _table(*columns: np.ndarray) -> np.ndarray:
    return np.column_stack(columns).ravel()


def _add_copy(scorer: Scorer, device: Device) -> None:
    """The columns that the boundary takes, as the array `scaled`."""
    scorer.features, scorer.rows["scaled"] = "scaled", scorer.width
    if scorer.width < len(device.channels):
        scorer.steps += [f"scaled[{i}] = values[{at}]" for i, at in enumerate(device.columns)]
    else:
        scorer.steps.append(f"for (int i = 0; i < {scorer.width}; i++) scaled[i] = values[i]")


def _add_relations(scorer: Scorer, relations: Relations) -> None:
    width = relations.weights.shape[1]
    means, scales = relations.means, relations.scales
    scorer.tables["standard"] = _table(means[:width], 1 / scales[:width])
    scorer.tables["bounds"] = _table(
        (means - np.tile(means[:width], 2)) / scales, *relations.bounds
    )
    for view, (name, size) in enumerate({"level": width, "change": 2 * width}.items()):
        precision = relations.precisions[view, :size, :size]
        scorer.tables[name] = np.append(precision, relations.weights[view])
    scorer.parts.add("residuals")


def _add_layer(scorer: Scorer, layer: Layer) -> None:
    table, out = f"layer{len(scorer.rows)}", f"row{len(scorer.rows)}"
    scorer.tables[table], scorer.rows[out] = _table(layer.matrix.T, layer.bias), layer.outputs
    scorer.steps.append(
        f"mw_linear({table}, {layer.inputs}, {layer.outputs}, {scorer.features}, {out})"
    )
    scorer.features, scorer.width = out, layer.outputs
    if isinstance(layer, Sigmoid):
        scorer.steps.append(f"mw_sigmoid({layer.outputs}, {out})")
        scorer.parts.add("deep")
    elif isinstance(layer, Residual):
        scorer.steps.append(f"mw_residual({layer.outputs}, scaled, {out})")
        scorer.parts.add("deep")


def _add_waves(scorer: Scorer, head: Waves, radius: float) -> None:
    box, waves = _table(head.low, head.high), _table(head.phases, head.amplitudes)
    scorer.tables["head"] = np.concatenate([box, waves, head.draws])
    sizes = f"{len(head.phases)}, {head.stride}, {scorer.width}"
    scorer.measure = f"mw_waves(head, {sizes}, {scorer.features}, {single(head.offset)})"
    scorer.decision = f"{single(radius + _SLACK / 10)} - measure"
    scorer.parts.add("waves")


def _add_polynomial(scorer: Scorer, head: KernelSum, radius: float) -> None:
    scorer.tables["head"] = _table(head.centres, head.weights)
    kernel = f"{single(head.gamma)}, {single(head.coef0)}, {head.degree}"
    sizes = f"{len(head.weights)}, {scorer.width}"
    scorer.measure = f"mw_polynomial(head, {sizes}, {scorer.features}, {kernel})"
    scorer.decision = f"{single(radius * (1 + _SLACK) - head.offset)} - measure"
    scorer.parts.add("polynomial")


def _add_rbf(scorer: Scorer, head: KernelSum, radius: float, blur: np.ndarray) -> None:
    """`blur` is how far rounding may move each scaled column of a row that equals a centre."""
    scorer.tables["head"] = _table(head.centres, head.weights)
    least = float(head.weights.min())
    same = float(blur @ blur) if head.own else -1.0
    kernel = ", ".join(map(single, (head.gamma, same, least, least - head.own)))
    sizes = f"{len(head.weights)}, {scorer.width}"
    scorer.measure = f"mw_rbf_score(head, {sizes}, {scorer.features}, {kernel})"
    least_sum = (1 + head.offset - radius) / 2
    slack = _SLACK / 10 * abs(least_sum) + 2 * np.spacing(1 + head.offset)
    scorer.decision = f"2 * (measure - {single(least_sum - slack)})"
    scorer.parts.add("rbf")
