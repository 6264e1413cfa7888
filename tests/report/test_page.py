"""The report, in a real browser."""

import shutil

import pytest
from mill import tickets

HOSTILE = {
    "billing": "<img src=x onerror=alert(1)>",
    "bug": "诈骗 & </svg>",
    "delivery": '배송 "{{ 7*7 }}"',
}


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (browser := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium is on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=browser).new_page()


def test_the_page_shows_users_text_as_text_and_asks_for_nothing(mill, page):
    rows = [
        (f"<script>alert(2)</script> {text}", HOSTILE[label])
        for text, label in tickets(200, noise=0.2)
    ]
    task = "<b>t</b>"
    mill("load", task, mill.csv("a.csv", rows))
    mill("train", task)
    mill("compare", task, "--model", "bayes,logistic")
    for night in range(2):
        mill("score", task, mill.night(f"{night}.csv", 20, night + 2))
    mill("report", task, "--output", "page.html")
    events = []
    for event in ("request", "dialog", "pageerror"):
        page.on(event, events.append)
    page.goto((mill.folder / "page.html").as_uri())

    assert len(events) == 1
    assert page.locator("script, img").count() == 0
    assert page.inner_text("h1") == task
    accuracy = mill.value("select max(accuracy) from metrics where model_id = 1")
    assert f"{accuracy:.1%}" in page.inner_text("#headline")
    for section in ("classes", "confusion", "terms", "labels"):
        assert all(label in page.text_content(f"#{section}") for label in HOSTILE.values())
    assert "<script>alert(2)</script>" in page.inner_text("#mistakes")
    assert page.locator("#confusion rect").count() == mill.count("confusion where model_id = 1")
    assert page.locator("#confidence svg, #nights svg").count() == 4
    assert page.locator("#leaderboard tr").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
