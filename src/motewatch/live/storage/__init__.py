"""The state file of `watch`."""
