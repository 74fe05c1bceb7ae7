"""The engine kept running, and learning as it goes."""
