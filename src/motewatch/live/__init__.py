"""Judging readings as they come: `watch`, `report` and `Monitor`."""
