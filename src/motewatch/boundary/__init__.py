"""What every fitted detector reduces to, and its one scorer."""

from motewatch.boundary.boundary import Boundary
from motewatch.boundary.heads import Centre, Head, KernelSum
from motewatch.boundary.layers import Layer, Residual, Sigmoid
from motewatch.boundary.waves import Waves

__all__ = ["Boundary", "Centre", "Head", "KernelSum", "Layer", "Residual", "Sigmoid", "Waves"]
