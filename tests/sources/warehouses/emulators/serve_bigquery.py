"""Runs bqemulator in its own environment, without the extension that it would download."""

from bqemulator.cli import main
from bqemulator.storage.engine import DuckDBEngine

DuckDBEngine._load_spatial = lambda self: None
main()
