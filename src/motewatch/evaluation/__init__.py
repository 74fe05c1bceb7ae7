"""Detectors side by side on labelled logs."""
