"""Digests of plain data."""

import hashlib
import json


def fingerprint(data: object) -> str:
    """SHA-256 of canonical JSON: sorted keys, no spaces, ASCII."""
    text = json.dumps(data, sort_keys=True, separators=(",", ":"), default=str)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()
