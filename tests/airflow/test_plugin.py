"""The plugin and Airflow's own forms, in Chromium, under a real scheduler."""

import os
import re
import shutil
from importlib import metadata
from pathlib import Path

import pytest

from tests.support.webhook import Webhook, serving

pytestmark = pytest.mark.integration

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
PHONE = {"width": 375, "height": 720}
INCIDENTS = "/psi/psi_card_score/incidents"
VIEW = "#feature=income&period=2025-04&segment=channel%3Dweb"
OURS = {"Sec-Fetch-Site": "same-origin"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    from tests.airflow.site import Site

    with serving(Webhook()) as webhook:
        site = Site.prepared(tmp_path_factory.mktemp("state"), webhook)
        with site.stack.running(["api-server", "dag-processor"]):
            site.stack.wait_for("the DAGs", lambda: site.api("dags").json()["total_entries"] == 5)
            site.api("dags?dag_id_pattern=psi_", "PATCH", is_paused=False)
            site.shell(f". {site.stack.state}/env && airflow dags test psi_history 2025-03-01")
            # On SQLite, a backfill cannot be made while a scheduler is busy.
            window = {"from_date": "2025-03-01T00:00-05:00", "to_date": "2025-04-30T23:59:59-04:00"}
            assert site.api("backfills", "POST", dag_id="psi_history", **window).is_success
            with site.stack.running(["scheduler", "triggerer"]):
                site.task("card_score", "deliver", "success")
                yield site


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(site, browser):
    """Opens an address in a new browser, which is logged in only if a user is named."""

    def visit(address, user=None, **options):
        options = {"viewport": {"width": 1400, "height": 800}, "locale": "en-US"} | options
        context = browser.new_context(base_url=site.stack.url, **options)
        context.route(lambda url: not url.startswith(site.stack.url), lambda route: route.abort())
        if user:
            cookie = {"name": "_token", "value": site.token(user), "url": site.stack.url}
            context.add_cookies([cookie])
        page = context.new_page()
        page.goto(address)
        return page

    yield visit
    for context in browser.contexts:
        context.close()


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def look_at(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("PSI_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def needs_the_ui_of_3_4():
    if metadata.version("apache-airflow").startswith(("3.2.", "3.3.")):
        pytest.skip("An older Airflow has other forms, and no address for a frame's page")


def log_in(site, page, user):
    page.fill("[name=username]", user)
    page.fill("[name=password]", site.stack.password(user))
    page.click("[type=submit]")


def press(page, button, says):
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator(".notice")).to_contain_text(says)


def test_a_page_leads_through_the_login_to_its_incident_on_a_phone(site, visit):
    (link,) = re.findall(r"Open: (\S+)", site.webhook.texts()[0])
    number, before = int(link.rpartition("/")[2]), site.events()
    page = visit(link, viewport=PHONE)
    log_in(site, page, "oncall")

    expect(page.locator("h1")).to_contain_text("Drift: score")
    assert page.url == link
    listed = site.psi("alerts", "list", "card_score", "--format", "json").json
    (period,) = (incident["last_period"] for incident in listed if incident["id"] == number)
    found = site.psi("results", "card_score", "--period", period, "--format", "json").json
    (score,) = (r for r in found if r["feature"] == "score" and not r["segment"])
    shares = [f"{b['actual_share']:.1%}" for b in score["bins"] if b["actual_count"]]
    assert page.locator(".bins td:nth-child(3)").all_inner_texts() == shares
    report = page.get_by_role("link", name="See it in the report").get_attribute("href")
    assert report == f"/psi/psi_card_score#feature=score&period={period}"
    look_at(page, "incident-phone")

    page.fill("textarea", "<i>Asking</i> 风控")
    press(page, "Acknowledge", "Acknowledged")
    press(page, "Silence", "needs a reason")
    page.fill("textarea", "A campaign")
    page.select_option("select", "3d")
    press(page, "Silence", "Silenced")
    listed = site.psi("alerts", "list", "card_score", "--format", "json").json
    assert [incident["id"] for incident in listed if incident["silenced_until"]] == [number]
    page.fill("textarea", "Utilisation moved first")
    press(page, "Add note", "added")
    look_at(page, "taken-phone")

    colleague = visit(link, "viewer", color_scheme="dark")
    main = colleague.locator("main")
    expect(main).to_contain_text(re.compile("Taken by oncall at .*: <i>Asking</i> 风控"))
    expect(main).to_contain_text(re.compile("Silenced by oncall until .*: A campaign"))
    expect(main).to_contain_text("Note by oncall: Utilisation moved first")
    expect(colleague.get_by_role("button")).to_have_count(0)
    look_at(colleague, "incident-dark")

    press(page, "Unsilence", "has ended")
    assert site.events()[len(before) :] == [
        *((event, "oncall", number) for event in ("acked", "silenced", "noted")),
        ("unsilenced", "oncall", None),
    ]


def test_an_empty_selection_is_none_and_a_selection_is_only_that(site, visit):
    page, before = visit(INCIDENTS, "oncall", viewport=PHONE), site.events()
    page.locator("textarea").first.fill("Mine")
    for button in ("Acknowledge", "Silence", "Add note"):
        press(page, button, "Nothing is selected")
    answer = site.ask(INCIDENTS, "oncall", "POST", OURS, data={"action": "unsilence"})
    assert answer.status_code == 400
    assert site.events() == before

    boxes = page.get_by_role("checkbox").all()[1:3]
    for box in boxes:
        box.check()
    chosen = [int(box.get_attribute("value")) for box in boxes]
    look_at(page, "incidents-phone")
    press(page, "Acknowledge", "Acknowledged")
    page.fill("[name=period]", "2025-04")
    page.locator("textarea").last.fill("The income feed broke")
    press(page, "Add to the period", "added")
    acks = [("acked", "oncall", number) for number in chosen]
    assert site.events()[len(before) :] == [*acks, ("noted", "oncall", "2025-04")]
    look_at(visit(INCIDENTS, "oncall"), "incidents")


@pytest.mark.parametrize("action", ["ack", "silence", "unsilence", "note"])
def test_only_an_editor_of_the_dag_can_write_and_only_from_this_site(site, action):
    mine, theirs = (
        site.psi("alerts", "list", name, "--format", "json").json[0]["id"]
        for name in ("card_score", "gone")
    )
    before = site.events() + site.events("gone")

    def post(user, headers, path=INCIDENTS, number=mine):
        form = {"action": action, "incident": number, "silence": 99, "text": "why"}
        return site.ask(path, user, "POST", headers, data=form).status_code

    assert post(None, OURS) == 401
    assert post("viewer", OURS) == 403
    assert post("oncall", OURS, "/psi/psi_gone/incidents", theirs) == 403
    assert post("oncall", OURS, number=theirs) == 400
    for elsewhere in ("cross-site", "same-site"):
        assert post("oncall", {"Sec-Fetch-Site": elsewhere}) == 403
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {}):
        assert post("oncall", headers) == 403
    assert post("oncall", {"Origin": site.stack.url}, number=theirs) == 400
    assert site.events() + site.events("gone") == before


@pytest.mark.parametrize("route", ["", "psi_card_score", "psi_gone/incidents/1", "psi_no", "docs"])
def test_an_anonymous_visitor_gets_the_login_and_no_data(site, route):
    for cookie, code in (({}, 401), ({"Cookie": "_token=stale"}, 403)):
        answer = site.ask(f"/psi/{route}", headers=cookie)
        assert answer.status_code == code
        shown = re.sub(r"(?s)<(style|script)>.*?</\1>|<.*?>", "", answer.text)
        assert shown.split() == ["Model", "drift", "Log", "in", "to", "Airflow", "first."]
        assert "/api/v2/auth/login?next=%2Fpsi%2F" in answer.text


def test_a_reports_view_outlives_the_login(site, visit):
    page = visit(f"/psi/psi_card_score{VIEW}")
    log_in(site, page, "viewer")
    expect(page.locator("#plugin-bar")).to_be_visible()
    assert page.url.endswith(f"/psi/psi_card_score{VIEW}")


def test_a_reports_view_outlives_a_reload_of_airflows_frame(site, visit):
    needs_the_ui_of_3_4()
    page = visit("/plugin/psi", "viewer")
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="card_score").click()
    expect(frame.locator("#plugin-bar")).to_be_visible()
    page.frames[1].evaluate("view => { location.hash = view }", VIEW)
    page.wait_for_url(f"/plugin/psi/psi/psi_card_score{VIEW}")
    page.reload()
    expect(frame.locator("#plugin-bar")).to_be_visible()
    assert page.frames[1].url.endswith(f"/psi/psi_card_score{VIEW}")


def test_a_user_sees_only_the_monitors_whose_dags_they_may_read(site):
    assert "secret" in site.ask("/psi/", "admin").text
    listed = site.ask("/psi/", "viewer").text
    assert "card_score" in listed and "secret" not in listed
    for page in ("", "/incidents"):
        assert site.ask(f"/psi/psi_secret{page}", "admin").status_code == 200
        assert site.ask(f"/psi/psi_card_score{page}", "viewer").status_code == 200
        assert site.ask(f"/psi/psi_secret{page}", "viewer").status_code == 403
    assert site.ask("/psi/secret", "viewer").status_code == 404


@pytest.mark.parametrize(
    ("route", "says"),
    [
        ("psi_nothing", "There is no monitor"),
        ("psi_a b/incidents", "There is no monitor"),
        ("psi_history/incidents/1", "history has no incident 1"),
        ("psi_history/incidents/x", "history has no incident x"),
        ("a/b/c/d", "There is no such page"),
    ],
)
def test_an_unknown_address_is_a_page_that_says_so(site, route, says):
    answer = site.ask(f"/psi/{route}", "viewer")
    assert answer.status_code == 404 and answer.headers["content-type"].startswith("text/html")
    assert says in answer.text


def test_the_list_says_what_stops_each_monitor_and_links_to_a_failed_tasks_log(site, visit):
    site.task("retrying", "wait", "up_for_retry")
    site.task("no_baseline", "wait", "failed")
    page = visit("/plugin/psi", "admin")
    frame = page.frame_locator("iframe")

    def row(name):
        return frame.get_by_role("row", name=re.compile(f"^{name} "))

    expect(row("card_score")).to_contain_text(re.compile("alert.*up to date", re.DOTALL))
    expect(row("secret")).to_contain_text("<b>fraud</b>")
    expect(row("secret")).to_contain_text("the pool 'warehouse' does not exist")
    expect(row("typo")).to_contain_text("Did you mean 'score'?")
    expect(row("gone")).to_contain_text("Its file is gone")
    expect(row("no_baseline")).to_contain_text(re.compile(r"wait failed at .*\s+.*baseline"))
    assert row("no_baseline").inner_text().count("does not exist") == 1
    expect(row("retrying")).to_contain_text(re.compile(r"tried again\.\s+Cannot connect"))
    look_at(page, "monitors")
    look_at(visit("/psi/", "admin", viewport=PHONE, color_scheme="dark"), "monitors-phone")

    frame.get_by_role("link", name="card_score").click()
    expect(frame.locator("h1")).to_contain_text("card_score")
    look_at(page, "report")
    page.get_by_role("link", name="Model drift").click()
    expect(frame.locator("h1")).to_have_text("Model drift")

    row("retrying").get_by_role("link", name="Open its log").click()
    expect(page.get_by_text("Cannot connect").first).to_be_visible()
    assert re.search(r"/dags/psi_retrying/runs/.*/tasks/wait", page.url)


def test_a_monitor_whose_file_is_gone_or_broken_still_has_its_incidents(site):
    assert "Drift: score" in site.ask("/psi/psi_gone/incidents", "viewer").text
    assert "Did you mean" in site.ask("/psi/psi_typo/incidents", "viewer").text


def test_the_evaluate_log_says_what_was_found_and_links_to_it(site):
    site.task("card_score", "evaluate", "success")
    (log,) = site.stack.state.glob("logs/dag_id=psi_card_score/*/task_id=evaluate/*.log")
    text = log.read_text()
    assert re.search(r"score: alert, PSI 0\.\d{3}\. .* from [\d.]+% to", text)
    assert site.stack.url + INCIDENTS in text
    assert len(text.splitlines()) < 45


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Shanghai"])
def test_the_backfill_form_gives_the_months_that_were_typed(site, visit, zone):
    needs_the_ui_of_3_4()
    page = visit("/dags/psi_secret", "admin", timezone_id=zone)
    page.get_by_test_id("trigger-dag-button").click()
    page.get_by_role("dialog").get_by_text("Backfill", exact=True).click()
    with page.expect_response(lambda r: "dry_run" in r.url and r.ok) as preview:
        for field, day in enumerate(["2025/07/01", "2025/12/31"]):
            page.get_by_test_id("datetime-input").nth(field).click()
            page.get_by_placeholder("YYYY/MM/DD").last.fill(day)
            page.get_by_text("Date Range").click()
    assert "T00:00" not in preview.value.request.post_data_json["from_date"]
    months = [run["logical_date"][:7] for run in preview.value.json()["backfills"]]
    assert months == [f"2025-{month:02}" for month in range(7, 13)]


def test_the_trigger_form_refuses_a_month_that_does_not_exist(site):
    answer = site.api(
        "dags/psi_secret/dagRuns", "POST", logical_date=None, conf={"period": "2025-13"}
    )
    assert answer.status_code == 400 and "2025-13" in answer.text


def test_a_backfill_stores_the_month_whose_logical_date_a_manual_run_took(site):
    site.task("history", "report", "skipped")
    stored = site.psi("results", "history", "--format", "json").json
    assert {result["period"] for result in stored} == {"2025-02", "2025-03", "2025-04"}


def test_the_local_stack_is_healthy_and_its_variables_give_psi(site):
    health = site.api("monitor/health").json()
    assert {part["status"] for part in health.values()} == {"healthy"}
    found = site.shell(f". {site.stack.state}/env && command -v psi airflow")
    assert [Path(program).name for program in found.split()] == ["psi", "airflow"]


def test_the_local_stack_says_that_its_drift_is_planted_and_prints_no_password(site):
    welcome = site.stack.welcome()
    assert "income" in welcome.partition("drift that was planted:")[2]
    assert site.stack.password("admin") not in welcome
