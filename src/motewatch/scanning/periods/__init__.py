"""Scanning period after period: the state, and the history that it learns from."""
