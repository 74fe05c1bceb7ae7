"""What the kinds of evidence share."""
