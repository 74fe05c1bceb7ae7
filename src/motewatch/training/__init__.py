"""From arrays to a `Boundary`, a file a method."""
