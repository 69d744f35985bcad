"""Runs bqemulator in its own environment, with what it lacks papered over."""

import re

from bqemulator.api.routes import jobs
from bqemulator.cli import main
from bqemulator.storage.engine import DuckDBEngine

_execute = jobs.execute_query_job


def execute(project, job, sql, *arguments, **named):
    """The driver puts a parameter's name in backticks."""
    return _execute(project, job, re.sub(r"@`(\w+)`", r"@\1", sql), *arguments, **named)


jobs.execute_query_job = execute
# A wrong statement gets status 400, which the driver looks for, and not an empty result.
jobs._SQL_EXECUTION_DOMAIN_ERRORS = ()
# It would download an extension that no test needs.
DuckDBEngine._load_spatial = lambda self: None
main()
