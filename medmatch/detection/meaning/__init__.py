"""Finds what a text describes without naming it, and judges any mention by what its words mean."""
