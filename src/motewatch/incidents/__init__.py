"""From runs of flags to incidents, and from those to sentences."""
