"""Baseline files: writing, reading and comparing them, and importing bins made elsewhere."""
