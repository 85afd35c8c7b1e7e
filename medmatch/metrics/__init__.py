"""Figures for answers against labels."""
