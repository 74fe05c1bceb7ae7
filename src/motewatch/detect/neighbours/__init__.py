"""Which nodes are neighbours, and what their readings say of each other."""
