"""Scans of logs larger than memory: the same steps, in partitions, through files on disk."""
