"""The pages of `report` and `audit`, in a real browser."""

import shutil
from pathlib import Path

import pytest

from handoff_watchdog import Watchdog, checks
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.reports import report
from handoff_watchdog.testing import ScriptedGrader
from tests.support import command, json_output, write_cases
from tests.test_audit import refund_run as recorded_run
from tests.test_blame import refund_run

MARKUP = '</pre></script><img src=x onerror="document.title=1"><b id="made">{{ 7 * 7 }}'


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A page for report.html. It may raise no error, and load nothing else."""
    page, surprises, path = browser.new_page(), [], Path("report.html").absolute()
    page.on("pageerror", surprises.append)
    page.on("console", surprises.append)
    page.on("request", lambda request: request.url == path.as_uri() or surprises.append(request))
    yield page
    page.close()
    assert not surprises


@pytest.fixture
def opened(page):
    """Opens the report of the log so far."""

    def open_report():
        reader, path = LogReader([Path()]), Path("report.html").absolute()
        report.write_report(path, reader.decisions(), reader.records())
        page.goto(path.as_uri())
        return page

    return open_report


def reject_lookup(dog, asked, answered):
    rule = checks.equals("account_id")
    payload = {"plan": "pro", "account_id": answered}
    dog.check("lookup", payload, request={"account_id": asked}, checks=[rule])


def test_figures_floor_and_the_offending_field_beside_the_request(opened):
    dog = Watchdog(lambda prompt: '{"is_plausible": true, "reason": "", "confidence": 0.9}')
    for _ in range(3):
        reject_lookup(dog, "ACC-1042", "ACC-1042")
    reject_lookup(Watchdog(None, mode="observe"), "ACC-1042", "ACC-5555")
    reject_lookup(dog, "ACC-1042", "ACC-7731")
    page = opened()
    assert page.locator("td").all_inner_texts()[:5] == ["lookup", "5", "1", "1", "0"]
    assert page.get_by_text("floor 0.35").is_visible()
    assert page.locator("rect", has_text="3 from 0.90 to 0.95").is_visible()
    assert page.locator("rect.halt", has_text="halted").first.is_visible()
    latest = page.locator(".rejection").first
    wanted, seen = latest.locator(".request mark"), latest.locator(".payload mark")
    assert wanted.inner_text().strip() == '"account_id": "ACC-1042"'
    assert seen.inner_text().strip() == '"account_id": "ACC-7731"'
    assert wanted.bounding_box()["x"] < seen.bounding_box()["x"]


def test_warnings_are_shown_in_the_report_and_in_stats(opened):
    dog = Watchdog(ScriptedGrader(0.5, 0.99))
    doubted, clear = (dog.check("lookup", {"plan": plan}) for plan in ("odd", "pro"))
    assert doubted.warnings and not clear.warnings
    section = opened().locator("#warnings").inner_text()
    assert "Passed with warnings: 1 of 1" in section and doubted.warnings[0].code in section
    (row,) = json_output("stats")
    assert (row["warned"], row["top_warnings"]) == (1, {"implausible at $.plan": 1})


def test_search_filters_rejections_and_runs_by_every_word(opened):
    refund_run()
    for number in range(3):
        reject_lookup(Watchdog(None), "ACC-1042", f"ACC-900{number}")
    page = opened()
    for words, rejections, runs in [
        ("acc-9001", 1, 0),
        ("LOOKUP pro", 3, 0),
        ("charges", 1, 1),
        ("(.*", 0, 0),
        ("", 4, 1),
    ]:
        page.fill("#search", words)
        assert page.locator(".rejection:visible").count() == rejections
        assert page.locator(".run:visible").count() == runs
        assert page.inner_text("#rejections .shown") == str(rejections)


def test_a_failed_run_is_drawn_with_its_origin(opened):
    refund_run()
    page = opened()
    assert page.locator(".timeline b").all_inner_texts() == ["classify", "route", "history"]
    assert page.inner_text(".origin b") == "classify"
    assert 'passed on "ACC-1024"' in page.inner_text(".origin p")
    assert page.inner_text(".failed b") == "history"


def test_users_text_stays_text_everywhere(opened):
    dog = Watchdog(None)
    with dog.run(task=MARKUP):
        options = {"request": {MARKUP: MARKUP}, "purpose": MARKUP, "agent": MARKUP}
        dog.check("first", {MARKUP: MARKUP + "\ud800"}, **options)
        dog.check(MARKUP, {MARKUP: MARKUP}, checks=[lambda payload: MARKUP], **options)
    page = opened()
    assert page.title() == "Handoff report"
    assert page.locator("img, #made").count() == 0
    assert page.locator("script").count() == 1
    for place in ("table", ".run summary", ".timeline", ".rejection summary", ".request"):
        assert MARKUP in page.inner_text(place)


def test_an_empty_log_and_a_cut_list_say_so(opened, monkeypatch):
    assert "Nothing has been logged" in opened().inner_text("table")
    monkeypatch.setattr(report, "MOST_REJECTIONS", 2)
    for number in range(3):
        reject_lookup(Watchdog(None), "ACC-1042", f"ACC-900{number}")
    assert "2 of 3, latest first. This file holds the latest 2" in opened().inner_text(
        "#rejections"
    )


def test_nothing_overflows_on_a_phone(opened):
    refund_run()
    reject_lookup(Watchdog(None), "ACC-1042", "x" * 3000)
    page = opened()
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_an_audit_shows_each_timeline_and_users_text_stays_text(page):
    task = {"role": "user", "content": f"Refund the lamp of ACC-20417. {MARKUP}"}
    runs = [
        {"id": "good", "messages": recorded_run()},
        {"id": MARKUP, "messages": recorded_run("ORD-583920", task)},
    ]
    command("audit", write_cases("runs.jsonl", runs), "--html", "report.html", status=1)
    page.goto(Path("report.html").absolute().as_uri())
    assert page.locator("h1").inner_text() == "1 of 2 runs would halt (50%)."
    assert page.locator("td").all_inner_texts()[:5] == ["wrong_entity", "calls", "halts", "1", "1"]
    halted, passed = page.locator(".run").all()
    assert MARKUP in halted.locator("summary").inner_text()
    assert MARKUP in halted.locator("pre").first.inner_text()
    assert page.locator("img, #made").count() == 0
    assert "call of refund" in halted.locator(".origin").inner_text()
    assert halted.locator(".origin").get_by_text("ORD-583902").is_visible()
    passed.locator("summary").click()
    assert passed.locator("li:visible").count() == 5
    page.fill("#search", "wrong_entity")
    assert halted.is_visible() and not passed.is_visible()
