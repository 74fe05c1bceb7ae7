"""Which incidents to tell of, and sending them."""
