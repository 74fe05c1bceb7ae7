"""report.html, and the bounded digest of verdicts that it is drawn from."""
