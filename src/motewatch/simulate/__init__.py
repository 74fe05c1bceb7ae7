"""A seeded simulator of a sensor network, with faults and real events whose truth is known."""

from motewatch.simulate.anomalies import FAULTS
from motewatch.simulate.climate import CHANNELS
from motewatch.simulate.deployment import Deployment, Simulation, simulate

__all__ = ["CHANNELS", "FAULTS", "Deployment", "Simulation", "simulate"]
