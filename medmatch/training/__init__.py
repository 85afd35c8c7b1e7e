"""The training recipes that the command line and the examples share."""
