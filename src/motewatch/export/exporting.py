"""The job: from a model or an estimator to a folder of C."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from motewatch.boundary import KernelSum
from motewatch.detect.model import Model
from motewatch.detect.model_file import load_model
from motewatch.errors import InputError
from motewatch.export.budget import fitted
from motewatch.export.device import Device, estimator_device, node_device
from motewatch.export.footprint import TARGETS, footprint
from motewatch.export.literals import checked_name, identifier
from motewatch.export.sources import write_sources
from motewatch.tables.names import some


@dataclass(frozen=True)
class Export:
    """What `export_c` wrote.

    Attributes
    ----------
    name
        The prefix of the C names: include `NAME_model.h` and call `NAME_judge`.
    channels
        The order in which that takes the values.
    files
        The files written.
    flash, ram
        The most bytes that it adds to a firmware built with `-Os`. RAM includes the stack.
    centres, full_centres
        The size of the kernel sum, and its size before the budget; 0 if there is none.
    agreement
        The share of probes that the exported boundary judges as the full one does, with those
        inside and those outside counting half each. 1 if nothing was reduced.
    needs_doubles
        If true, a chip whose doubles have 32 bits has only `NAME_judge_centred`.
    """

    name: str
    channels: tuple[str, ...]
    files: list[Path]
    flash: int
    ram: int
    centres: int
    full_centres: int
    agreement: float
    needs_doubles: bool


def export_c(
    detector: Any,
    out: str | Path,
    *,
    node: str | None = None,
    name: str | None = None,
    flash: int | None = None,
    ram: int | None = None,
    target: str = "avr",
    learn: bool = False,
) -> Export:
    """Write a detector as C99 that needs no heap, and no library but math.h.

    Parameters
    ----------
    detector
        A model, the path of a `model.mw`, or a fitted estimator.
    out
        The folder to write to.
    node
        The node to export, if the model has several.
    name
        The prefix of the C names. By default it is made from the node, or is "detector".
    flash, ram
        Budgets in bytes. A kernel sum is reduced to fit; what cannot fit raises `InputError`.
    target : {"avr", "cortex-m"}
        The chip for which bytes are counted. The C is the same.
    learn
        Let the online quarter-sphere go on learning on the device. This needs an
        `OnlineQuarterSphere`, or a model learnt with the detector "online".
    """
    if not all(isinstance(budget, Real | None) for budget in (flash, ram)):
        raise InputError("flash and ram are numbers of bytes, such as 8 * 1024")
    if target not in TARGETS:
        raise InputError(f"no target {target!r}: choose from {', '.join(TARGETS)}")
    full, usual_name = _device(detector, node, learn)
    name = usual_name if name is None else name
    device, agreement = fitted(full, target, flash, ram)
    files = write_sources(device, checked_name(name), Path(out))
    return Export(
        name,
        device.channels,
        files,
        *footprint(device, target),
        _centres(device),
        _centres(full),
        agreement,
        bool(device.needs_doubles),
    )


def _device(detector: Any, node: str | None, learn: bool) -> tuple[Device, str]:
    """The device, and its name unless another is given."""
    if isinstance(detector, str | Path):
        detector = load_model(detector)
    if not isinstance(detector, Model):
        if node is not None:
            raise InputError("only a model has nodes")
        return estimator_device(detector, learn), "detector"
    if node is None and len(detector.nodes) != 1:
        raise InputError(f"say which node to export: the model has {some(detector.nodes)}")
    node = detector.nodes[0] if node is None else str(node)
    return node_device(detector, node, learn), identifier(node)


def _centres(device: Device) -> int:
    head = device.boundary and device.boundary.head
    return len(head.centres) if isinstance(head, KernelSum) else 0
