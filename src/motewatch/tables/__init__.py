"""From files to readings, and from results to files."""
