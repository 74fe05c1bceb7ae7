"""A node's channels together: the boundary around them, and what lies outside it."""
