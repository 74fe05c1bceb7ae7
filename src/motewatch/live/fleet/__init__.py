"""The fleet as it is now, kept in the state where it is quick to read."""
