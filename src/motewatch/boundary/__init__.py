"""What every fitted detector reduces to, and its one scorer."""

from motewatch.boundary.boundary import Boundary
from motewatch.boundary.heads import Centre, Head, KernelSum

__all__ = ["Boundary", "Centre", "Head", "KernelSum"]
