"""The manual's examples run, its links lead somewhere, and its generated pages are fresh."""

import os
import re
import runpy
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from psi_tasks.config import Monitor, Settings
from psi_tasks.config.inheriting import monitor_from
from psi_tasks.config.strict import build
from tests.support.workspace import psi

REPO = Path(__file__).parent.parent
PAGES = {page.name: page for page in [REPO / "README.md", *sorted(REPO.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.M | re.S)


def having(*languages):
    return [page for page in PAGES if any(blocks(page, language) for language in languages)]


@pytest.mark.integration
@pytest.mark.parametrize("page", having("sh", "python", "sql"))
def test_the_examples_run(page, demo, tmp_path):
    folder = shutil.copytree(demo.workspace.root, tmp_path / "demo")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    programs = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    for language, program in programs.items():
        if script := "\n".join(blocks(page, language)):
            done = subprocess.run(
                [*program, script],
                cwd=folder,
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
    with closing(sqlite3.connect(folder / "psi.db")) as store:
        for query in blocks(page, "sql"):
            assert store.execute(query).fetchall(), query


def test_the_readmes_four_commands_report_the_real_loans_incidents(
    real_data, tmp_path, monkeypatch
):
    (commands,) = (
        block.splitlines() for block in blocks("README.md", "console") if "init" in block
    )
    assert len(commands) <= 4
    monkeypatch.chdir(tmp_path)
    shutil.copy(real_data / "lendingclub.csv.gz", "loans.csv.gz")
    for command in commands:
        psi(*command.split()[1:])
    verdict = Path("loans.html").read_text("utf-8").partition('id="verdict"')[2][:3000]
    assert "int_rate (PSI 0.408)" in verdict
    assert re.search(r"out of range[^<]*loan_amnt", verdict)


@pytest.mark.parametrize("page", having("yaml"))
def test_the_config_examples_are_valid(page):
    least = {"source": {"path": "rows.csv", "time_column": "day"}, "score": "score"}
    for block in blocks(page, "yaml"):
        data = YAML(typ="safe").load(block)
        settings = {key: data.pop(key) for key in Settings.model_fields if key in data}
        shared = build(Settings, settings, page)
        warehouse = {"warehouse": {"url": "sqlite://", "time_column": "day"}}
        shared = shared.model_copy(update={"sources": warehouse | shared.sources})
        assert monitor_from(least | data, shared, page)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for target in re.findall(r"\]\((?!http)(.*?)\)", PAGES[page].read_text("utf-8")):
        name, _, anchor = target.partition("#")
        file = PAGES[page].parent / (name or page)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], target


def test_the_generated_pages_are_fresh():
    script = runpy.run_path(str(REPO / "scripts/config_reference.py"))
    for path, text in script["generated"]().items():
        assert path.read_text("utf-8") == text, "run `make docs`"


def test_the_schema_takes_the_example_and_refuses_a_wrong_key():
    schema = Monitor.model_json_schema()
    example = YAML(typ="safe").load(REPO / "config/monitors/card_score.yaml")
    jsonschema.validate(example, schema)
    jsonschema.validate(example | {"features": ["a"], "smoothing": "laplace"}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(example | {"treshold": 1}, schema)


def test_the_layers_are_the_same_in_the_contract_the_manual_and_the_tests():
    contracts = tomllib.loads((REPO / "pyproject.toml").read_text())["tool"]["importlinter"]
    layers = [layer.split(" | ") for layer in contracts["contracts"][0]["layers"]]
    table = PAGES["architecture.md"].read_text().partition("## Layers")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", table, re.M)
    assert [re.findall(r"`(\w+)`", cell) for cell in cells] == layers
    for name in (name for layer in layers for name in layer):
        assert (REPO / "psi_tasks" / name).is_dir() and (REPO / "tests" / name).is_dir(), name
