"""Readings as the engine takes them: in arrays, without copies, over a span of time."""
