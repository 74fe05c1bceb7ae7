"""The best estimate of what was measured: drift taken out, and gaps filled."""
