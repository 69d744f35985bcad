"""One contract for every engine: the same bins and counts as a plain-Python oracle."""
