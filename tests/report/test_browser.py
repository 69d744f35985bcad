import re
import subprocess
from contextlib import closing
from xml.etree import ElementTree

import pytest

from psi_tasks.pipeline.report import write_report
from psi_tasks.report import survey
from tests.report.browser import DESKTOP, PHONE, chromium
from tests.report.conftest import INPUTS, LONG, NAMES, NOTE, page_of

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started.new_context(viewport=DESKTOP)


@pytest.fixture
def tab(browser):
    """Whatever a test does in it must log nothing, and request nothing but files."""
    with closing(browser.new_page()) as page:
        logged, requested = [], []
        page.on("console", lambda message: logged.append(message.text))
        page.on("pageerror", logged.append)
        page.on("request", lambda request: requested.append(request.url))
        yield page
        assert (logged, [url for url in requested if not url.startswith("file:")]) == ([], [])


@pytest.fixture(scope="module")
def address(year):
    return page_of(year, year.root / "report.html").as_uri()


@pytest.fixture
def page(tab, address):
    tab.goto(address)
    return tab


@pytest.fixture
def awkward(tab, story, tmp_path):
    write_report(story.job(), path := tmp_path / "report.html")
    tab.goto(path.as_uri())
    return tab


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def title(page):
    return page.text_content("#detail-title")


def incident(page, subject):
    """The newest one's row."""
    named = page.get_by_role("link", name=subject, exact=True)
    return page.locator("#incident-table tbody tr", has=named).first


def test_names_stay_text_in_tables_charts_and_the_address(awkward):
    assert set(texts(awkward, "#heatmap tbody th a")) == {"score", "part", *NAMES}
    awkward.select_option("#feature", NAMES[1])
    awkward.select_option("#segment", "part==1+1")
    awkward.reload()
    assert title(awkward) == f"{NAMES[1]} in 2026-05, part==1+1"
    assert set(texts(awkward, "#bins td.label")) == set(NAMES)
    assert awkward.locator("main a:not([href^='#'])").count() == 0


def test_a_chosen_cell_shows_the_stored_result(awkward, story):
    awkward.select_option("#segment", "part==1+1")
    awkward.click("#heatmap td[title^='score, 2026-02']")
    (stored,) = (
        result
        for result in story.results("--period", "2026-02", "--feature", "score")
        if result["segment"] == "part==1+1"
    )
    facts = awkward.text_content("#detail-why")
    assert f"PSI {stored['psi']:.3f} · {stored['psi_vs_previous']:.3f} against" in facts
    assert f"{stored['score_shift']:+.1f} score points" in facts
    counts = [re.search(r"\((\d+)\)", text)[1] for text in texts(awkward, "#bins .bar:has(.after)")]
    assert counts == [str(b["actual_count"]) for b in stored["bins"]]
    assert "baseline v2" in awkward.text_content("#trend")
    awkward.select_option("#period", "3")
    assert "Not run" in awkward.text_content("#detail-why")


def test_the_view_is_in_the_address_and_back_undoes_a_choice(page, address):
    page.select_option("#feature", "policy")
    page.select_option("#period", label="2025-02")
    page.select_option("#segment", "channel=web")
    assert page.url == f"{address}#feature=policy&period=2025-02&segment=channel%3Dweb"
    page.go_back()
    page.get_by_role("heading", name="policy in 2025-02", exact=True).wait_for()
    page.goto("about:blank")
    page.goto(f"{address}#feature=score&period=2025-07&segment=channel=branch")
    assert title(page) == "score in 2025-07, channel=branch"
    assert 0 < page.locator("#detail").bounding_box()["y"] < 150
    page.goto(f"{address}#feature=<i>gone&period=2019-01")
    assert "period “2019-01” and feature “<i>gone”" in page.inner_text("#lacking")


def test_a_folder_links_the_overview_to_each_page_and_holds_one_chart_library(tab, story, tmp_path):
    printed = story.psi("report", "--output", f"{tmp_path}/pages/")
    assert printed.out == f"{tmp_path}/pages/index.html\n"
    large = {path.name: path.stat().st_size > 1e6 for path in (tmp_path / "pages").iterdir()}
    assert large == {"index.html": False, "m-report.html": False, "plotly.min.js": True}
    tab.set_viewport_size(PHONE)
    tab.goto((tmp_path / "pages/index.html").as_uri())
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    tab.get_by_role("link", name="m", exact=True).click()
    tab.locator("#trend .point").first.wait_for()
    tab.get_by_role("link", name="All monitors").click()
    assert tab.inner_text("h1") == "All monitors"


OVERFLOWING = """[...document.querySelectorAll("main :is(td, th, p, h2, .bar, .main-svg)")]
    .filter((e) => e.getBoundingClientRect().right > innerWidth
        || (e.matches(".list td, .grid tbody th") && e.scrollWidth > e.clientWidth + 1))
    .map((e) => e.textContent)"""


def test_a_phone_opens_on_the_newest_periods_and_cuts_no_label(tab, address):
    tab.set_viewport_size(PHONE)
    tab.goto(f"{address}#feature=policy")
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert tab.evaluate(OVERFLOWING) == []
    assert texts(tab, "#bins td.label") == LONG
    months = "#heatmap thead tr:last-child th"
    assert texts(tab, months) == ["07", "08", "09", "10", "11", "12"]
    tab.locator("#heatmap").get_by_role("button", name="Earlier").click()
    assert texts(tab, months)[0] == "01"


def test_the_questions_fit_one_screen_and_the_score_leads_the_heatmap(page):
    box = page.locator("#questions").bounding_box()
    assert box["y"] + box["height"] < DESKTOP["height"]
    assert texts(page, "#heatmap tbody th a")[0] == "score"
    page.locator("#questions").get_by_role("link", name="channel=branch").click()
    assert title(page) == "score in 2025-12, channel=branch"


def test_an_incident_says_who_has_it_until_when_and_why_and_leads_to_where_it_began(page):
    page.locator("#incident-table").get_by_role("button", name="Show more").click()
    said = incident(page, "score").inner_text()
    assert "Acknowledged by risk on 2026-01-05: The cut-off is under review" in said
    assert "Silenced until 2026-03-01 00:00 UTC by risk: A new campaign" in said
    assert f"Note by risk on 2026-01-05: {NOTE}" in page.inner_text("#detail-record")
    incident(page, "score").get_by_role("link").click()
    assert title(page) == "score in 2025-07"


def test_a_restated_or_withdrawn_result_is_marked_with_what_it_replaced(page):
    marked = page.locator("#heatmap tbody tr").first.locator("td.restated")
    assert [cell.get_attribute("class") for cell in marked.all()] == [
        "ok restated",
        "withdrawn restated",
    ]
    marked.first.click()
    assert "Revision 1 was alert, PSI 0.879" in page.inner_text("#detail-record")  # 0.4 ln 9
    marked.last.click()
    assert "Withdrawn by risk on 2026-01-05: revision 1: A test load" in page.inner_text("#detail")
    assert "It was sound" in page.locator("#record tr", has_text="Reinstated by risk").inner_text()


def test_a_past_ranges_incidents_have_its_own_figures(tab, year, tmp_path):
    tab.goto(page_of(year, tmp_path / "r.html", "2025-06", "2025-08").as_uri())
    assert "2025-08: PSI 0.300" in incident(tab, "score").inner_text()  # 0.26 ln(76 / 24)
    assert "2025-12" not in tab.inner_text("#incidents")


def test_the_segment_grid_is_of_the_chosen_feature_with_each_segments_share(page):
    page.select_option("#feature", INPUTS[0])
    branch = page.locator("#segment-map tr", has_text="channel=branch")
    assert branch.locator("td.figure").last.inner_text() == "25.0%"
    branch.locator("td.alert").first.click()
    assert title(page) == f"{INPUTS[0]} in 2025-10, channel=branch"


def test_a_segment_result_with_no_room_keeps_its_status(tab, year, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "ROOM", 22)
    tab.goto(page_of(year, tmp_path / "r.html").as_uri() + f"#feature={INPUTS[5]}")
    tab.locator("#segment-map td.alert").first.click()
    assert title(tab).startswith(f"{INPUTS[5]} in 2025-12, channel=")
    assert "Alert · This page had no room" in tab.inner_text("#detail-why")


def test_the_keyboard_reaches_a_cell_and_opens_it(page):
    page.focus("#search")
    for key in ("Tab", "ArrowLeft", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert title(page) == f"{INPUTS[0]} in 2025-11"
    assert page.evaluate("document.activeElement.id") == "detail"


def test_the_page_and_its_charts_follow_dark_mode(page):
    def lightness(selector, style):
        colour = page.eval_on_selector(selector, f"(e) => getComputedStyle(e).{style}")
        return int(re.search(r"\d+", colour)[0])

    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("#trend .main-svg[style*='rgb(18, 23, 31)']")
    assert lightness("html", "backgroundColor") < 50
    assert min(lightness("h1", "color"), lightness("#trend .xtick text", "fill")) > 200


def test_it_prints_whole_and_legibly_with_the_questions_on_the_first_page(page, tmp_path):
    page.emulate_media(color_scheme="dark")
    page.fill("#search", "policy")
    incidents = sum(map(int, re.findall(r"\d+", page.inner_text("#incidents > .quiet"))))
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    command = ["pdftohtml", "-xml", "-i", "-zoom", "1", "-stdout", tmp_path / "r.pdf"]
    pdf = ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)
    assert min(int(font.get("size")) for font in pdf.iter("fontspec")) >= 8
    assert "#e4e8ee" not in {font.get("color") for font in pdf.iter("fontspec")}
    first, *rest = ("".join("".join(sheet.itertext()).split()) for sheet in pdf.iter("page"))
    assert "Doesthemodelstillwork?" in first
    assert "Seen</b>bythecommittee" in first
    heatmap, _, later = "".join(rest).partition("PSIovertime")
    assert all(name in heatmap for name in INPUTS)
    assert len(re.findall(r"2025-\d\d:PSI", later)) == incidents > 100
    assert "Showing" not in heatmap + later
    assert texts(page, "#heatmap tbody th a") == ["policy"]
    assert page.inner_text("#found") == "1 of 35 features match the search."


def test_the_real_loans_longest_labels_are_told_apart(tab, workspace, real_data):
    source = {"path": str(real_data / "lendingclub.csv.gz"), "time_column": "issue_d"}
    workspace.monitor(source=source, score="int_rate", features=["loan_status"])
    workspace.baseline("2009-01", "2009-12")
    workspace.psi("run", "m", "--period", "2011-02")
    tab.goto(page_of(workspace, workspace.root / "r.html").as_uri() + "#feature=loan_status")
    ends = [label.partition("Status:")[2] for label in texts(tab, "#bins td.label")]
    assert list(filter(None, ends)) == ["Charged Off", "Fully Paid"]
    assert tab.evaluate(OVERFLOWING) == []


def test_bins_and_the_trend_are_against_the_reference_that_decided(tab, workspace):
    workspace.monitor(reference="last_year", features={"score": {"edges": [0]}})
    for month, ones in (("2025-01", 500), ("2025-05", 700), ("2026-04", 500), ("2026-05", 750)):
        workspace.load(month, score=[1] * ones + [0] * (1000 - ones))
    workspace.baseline("2025-01")
    workspace.psi("backfill", "m", "--from", "2026-04", "--to", "2026-05")
    write_report(workspace.job(), path := workspace.root / "r.html")
    tab.goto(path.as_uri())
    assert "against last year, 0.275 against the baseline" in tab.inner_text("#detail-why")
    assert texts(tab, "#bins .bar:has(.before)") == ["30.0% (300)", "70.0% (700)"]
    assert texts(tab, "#trend .legendtext")[:2] == ["Against last year", "Against the baseline"]
    tab.click("#earlier")
    assert "The baseline stands in for last year" in tab.inner_text("#detail-why")
    assert texts(tab, "#bins .bar:has(.before)") == ["50.0% (500)"] * 2


def test_the_demos_outcomes_are_the_stored_ones_and_fit_a_phone_and_a_page(tab, demo, tmp_path):
    listed = demo.workspace.psi("outcomes", "card_score", "--format", "json").json
    stored = [r for r in listed if r["status"] != "pending" and not r["segment"]]
    tab.set_viewport_size(PHONE)
    tab.goto((demo.workspace.root / "report.html").as_uri())
    assert tab.evaluate(OVERFLOWING) == []
    gini = tab.eval_on_selector("#gini", "(chart) => chart.data.at(-1)")
    assert gini["y"] == pytest.approx([r["gini"] for r in stored], abs=1e-5)
    margins = [2 * 1.96 * r["auc_se"] for r in stored]
    assert gini["error_y"]["array"] == pytest.approx(margins, abs=1e-4)
    assert "Still young" in tab.text_content("#vintages")

    incident(tab, "The model").get_by_role("link").click()
    assert tab.evaluate("document.activeElement.id") == "outcomes"
    began = next(r for r in stored if r["checks"])
    tab.select_option("#cohort", str(stored.index(began)))
    tab.reload()
    assert tab.inner_text("#outcomes-title") == f"Outcomes of the cohort of {began['period']}"
    bads = [re.search(r"\((\d+)\)", text)[1] for text in texts(tab, "#bands .bar:has(.after)")]
    assert bads == [str(band["bads"]) for band in began["bands"]]
    tab.pdf(path=tmp_path / "r.pdf", format="Letter")
    command = ["pdftotext", "-l", "1", tmp_path / "r.pdf", "-"]
    assert b"Nobody has left a note" in subprocess.check_output(command)


def test_checks_of_the_period_and_a_segment_columns_mix_are_shown(tab, feed):
    feed.start(segments=["channel"]).live("2025-04", on=lambda day: day.day < 25)
    feed.live("2025-05", score=600.0, web=0.9)
    feed.workspace.sql(
        "INSERT INTO scores SELECT date(day, '+30 days'), score, x, channel FROM scores "
        "WHERE day >= '2025-05';"
        "UPDATE scores SET day = '2025-06-01' WHERE day = '2025-05-31' AND rowid > 10000;"
        "INSERT INTO scores SELECT NULL, score, x, channel FROM scores LIMIT 1000"
    )
    feed.after("2025-06")
    feed.run("2025-06")
    write_report(feed.workspace.job(clock=feed.clock), path := feed.workspace.root / "r.html")
    tab.goto(path.as_uri() + "#feature=channel")
    assert title(tab) == "The mix of channel in 2025-06"
    assert "A copy of the last period" in tab.inner_text("#checks")
    failed = tab.eval_on_selector_all("#check-map td:not(:empty)", "(c) => c.map((e) => e.title)")
    assert set(failed) >= {
        "Days with no rows, 2025-04: Alert",
        "Nearly all rows in one bin, 2025-05: Alert",
        "A copy of the last period, 2025-06: Alert",
        "Rows with no usable time, 2025-06: Warning",
    }
