"""Detectors as C for a microcontroller: a fixed runtime, and generated constants."""
