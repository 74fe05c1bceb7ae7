"""Cells as files give them, and the numbers, units and blanks that are written in them."""
