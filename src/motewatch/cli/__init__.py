"""The command line, a file a command. Heavy imports wait until a command runs."""
