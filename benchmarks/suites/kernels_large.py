"""The kernel methods at sizes where the peers take many seconds."""

from benchmarks.kernel_cases import (
    intel_lab,
    quarter_sphere_beside_numpy,
    svdd_beside_libsvm,
    synthetic,
)


def rows():
    yield from svdd_beside_libsvm("Intel lab", intel_lab(50_000), scoring=True)
    yield from svdd_beside_libsvm("Intel lab", intel_lab(100_000))
    yield from quarter_sphere_beside_numpy("distinct", synthetic(100_000, 3))
