"""The result tables, on SQLite or PostgreSQL."""

from psi_tasks.store.transactions import Store

__all__ = ["Store"]
