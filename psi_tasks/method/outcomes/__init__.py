"""Judges a model on its outcomes, from counts alone."""
