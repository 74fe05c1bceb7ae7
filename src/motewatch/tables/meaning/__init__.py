"""Deciding what a log's columns mean, from a survey of its cells."""
