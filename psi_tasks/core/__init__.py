"""Frozen values, and the errors that users see. Nothing here does I/O."""
