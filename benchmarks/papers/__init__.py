"""The four papers' experiments, a file a paper. `python -m benchmarks.papers` reruns them."""
