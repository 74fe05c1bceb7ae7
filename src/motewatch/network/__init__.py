"""From a network's readings to evidence, verdicts and incidents."""
