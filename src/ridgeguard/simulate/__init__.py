"""Seeded, simulated prints for the demo and the tests. They say nothing about real spoofs."""

from ridgeguard.simulate.capture import SENSORS, render
from ridgeguard.simulate.materials import MATERIALS
from ridgeguard.simulate.tree import is_simulated, write_tree

__all__ = ["MATERIALS", "SENSORS", "is_simulated", "render", "write_tree"]
