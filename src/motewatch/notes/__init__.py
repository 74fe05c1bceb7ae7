"""What people know: the table of notes, and what it decides."""
