"""What the charts and the health map draw, and the Matplotlib figures."""
