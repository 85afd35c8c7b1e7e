"""Checkpoints: finding, opening, running, describing and sharing them."""
