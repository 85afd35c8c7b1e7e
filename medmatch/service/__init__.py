"""`medmatch serve`: the three jobs as JSON over HTTP."""
