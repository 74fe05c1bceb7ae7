"""From messages to readings."""
