"""What `watch` answers over HTTP."""
