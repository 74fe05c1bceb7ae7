"""Delimited text: how its lines divide, what stands above the readings, and its cells."""
