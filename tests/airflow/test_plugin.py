"""The plugin, on the stack that `make airflow` starts."""

import os
import shutil
from pathlib import Path

import pytest

from scripts.local_airflow import ROOT, Stack
from tests.support.postgres import free_port

pytestmark = pytest.mark.integration

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    auth = {"AIRFLOW__CORE__AUTH_MANAGER": "tests.airflow.auth.SecretIsForAdmin"}
    stack = Stack(tmp_path_factory.mktemp("state"), free_port(), auth | {"PYTHONPATH": str(ROOT)})
    stack.prepare()
    monitors = stack.state / "config/monitors"
    text = (monitors / "card_score.yaml").read_text()
    (monitors / "secret.yaml").write_text(text.replace("credit-risk", "<b>fraud</b>"))
    (monitors / "typo.yaml").write_text("scoer: score")
    with stack.running(["api-server", "dag-processor"]):
        stack.wait_for("the DAG", lambda: get(stack, "/api/v2/dags/psi_secret", "admin").is_success)
        yield stack


def get(stack, path, user=None, token=None):
    import httpx

    if user:
        login = {"username": user, "password": stack.password(user)}
        token = httpx.post(f"{stack.url}/auth/token", json=login, timeout=60).json()["access_token"]
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.get(stack.url + path, headers=headers, timeout=60)


@pytest.mark.parametrize("route", ["", "psi_card_score", "psi_nothing", "docs", "openapi.json"])
def test_a_request_that_is_not_logged_in_is_refused(stack, route):
    assert get(stack, f"/psi/{route}").status_code == 401
    assert get(stack, f"/psi/{route}", token="stale").status_code == 403


def test_a_user_sees_only_the_monitors_whose_dags_they_may_read(stack):
    assert "secret" in get(stack, "/psi/", "admin").text
    assert get(stack, "/psi/psi_secret", "admin").status_code == 200
    listed = get(stack, "/psi/", "viewer").text
    assert "card_score" in listed and "secret" not in listed
    assert get(stack, "/psi/psi_card_score", "viewer").status_code == 200
    assert get(stack, "/psi/psi_secret", "viewer").status_code == 403
    assert get(stack, "/psi/secret", "viewer").status_code == 404


def test_a_logged_in_user_goes_from_the_menu_to_a_report(stack, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    shots = Path(os.environ.get("PSI_SCREENSHOTS", tmp_path))
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1400, "height": 800}, locale="en-US")
        page.route(lambda url: not url.startswith(stack.url), lambda route: route.abort())
        page.goto(stack.url)
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", stack.password("admin"))
        page.click("[type=submit]")
        page.get_by_role("link", name="Model drift").click()
        frame = page.frame_locator("iframe")
        expect(frame.get_by_role("row", name="card_score")).to_contain_text("alert")
        expect(frame.get_by_role("row", name="secret")).to_contain_text("<b>fraud</b>")
        expect(frame.get_by_role("row", name="typo")).to_contain_text("Did you mean 'score'?")
        page.screenshot(path=shots / "monitors.png")
        frame.get_by_role("link", name="card_score").click()
        expect(frame.locator("h1")).to_contain_text("card_score")
        page.screenshot(path=shots / "report.png")
