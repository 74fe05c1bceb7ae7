"""A module for each group of doors."""
