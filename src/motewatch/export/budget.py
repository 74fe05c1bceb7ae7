"""The reduced set that fits a budget, and how well it agrees with the full one."""

import math
from dataclasses import replace

import numpy as np

from motewatch.boundary import Boundary, KernelSum
from motewatch.errors import InputError
from motewatch.export.device import Device
from motewatch.export.footprint import footprint
from motewatch.training.reduced import reduce_boundary
from motewatch.training.sample import Sample

_PROBES = 8192
_FEWEST, _MOST = 2, 1024  # centres in a reduced set; choosing them takes quadratic time


def fitted(device: Device, target: str, flash: int | None, ram: int | None) -> tuple[Device, float]:
    """The device within the budgets, and the share of verdicts on probes that stay the same."""
    needs = footprint(device, target)
    if ram is not None and needs.ram > ram:
        raise InputError(f"it cannot fit in {ram:,} bytes of RAM: it needs {needs.ram:,}")
    if flash is None or needs.flash <= flash:
        return device, 1.0
    full, least = device.boundary, needs.flash
    if full and isinstance(head := full.head, KernelSum):
        each = 4 * (head.inputs + 1)
        least -= each * max(len(head.centres) - _FEWEST, 0)
        if least <= flash:
            count = min(_FEWEST + (flash - least) // each, _MOST)
            few, agreement = _reduced(head, full.squared_radius, count)
            boundary = replace(full, head=few.head, squared_radius=few.squared_radius)
            return device.with_boundary(boundary), agreement
    raise InputError(f"it cannot fit in {flash:,} bytes of flash: it needs at least {least:,}")


def _reduced(head: KernelSum, radius: float, count: int) -> tuple[Boundary, float]:
    """The training rows are gone, so one set of probes stands in, and a fresh set checks."""
    full = Boundary(np.zeros(head.inputs), np.ones(head.inputs), (), head, radius)
    random = np.random.default_rng(0)
    probes = _probes(head, random)
    sample = Sample(probes, np.ones(_PROBES), np.arange(_PROBES))
    few, _ = reduce_boundary(full, sample, count, float(full.outside(probes).mean()))

    probes = _probes(head, random)
    outside = full.outside(probes)
    same = few.outside(probes) == outside
    shares = [same[side].mean() for side in (outside, ~outside) if side.any()]
    return few, float(np.mean(shares))


def _probes(head: KernelSum, random: np.random.Generator) -> np.ndarray:
    """Points by the centres and between them, moved by up to four widths of the kernel."""
    shares = np.abs(head.weights) / np.abs(head.weights).sum()
    one, other = head.centres[random.choice(len(shares), (2, _PROBES), p=shares)]
    along = np.maximum(random.uniform(-0.5, 0.5, (_PROBES, 1)), 0)
    width = math.sqrt(head.centres.var(axis=0).sum() / 4 if head.degree else 1 / head.gamma)
    reach = 4 * width * random.random((_PROBES, 1)) ** 2 / math.sqrt(head.inputs)
    return one + along * (other - one) + reach * random.normal(size=one.shape)
