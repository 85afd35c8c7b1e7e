"""Fits the verifier that medmatch ships, and reports how it does on what it was not fitted on."""
