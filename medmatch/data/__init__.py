"""Labelled examples and their splits, from public data sets and from users' files."""
