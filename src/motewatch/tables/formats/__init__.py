"""From files to blocks of cells."""
