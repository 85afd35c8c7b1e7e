"""Measures a model on labelled data, for `medmatch evaluate`."""
