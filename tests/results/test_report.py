"""report.html in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import stored_run

from cbench.results.export.publish import publish

NAME = "<img src=x onerror=\"document.title='run'\"></script>'$a$ 中文"


@pytest.mark.parametrize("width", [1400, 375])
def test_it_reads_offline_at_any_width_and_names_stay_text(width):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not os.environ.get("CBENCH_TEST_EVERYTHING"):
        pytest.importorskip("playwright")
        if not chromium:
            pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    speeds = {NAME: 1, "grid": 30, "brute": 4}
    times = {(s, n): [k * n / 100, k * n / 99] for s, k in speeds.items() for n in (100, 1000)}
    publish(stored_run("r", times, scenario=NAME))
    alone = Path("r/report.html").rename("report.html").resolve()
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        page, asked, errors = browser.new_page(viewport={"width": width, "height": 800}), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(alone.as_uri())
        assert [url for url in asked if not url.startswith("data:")] == [alone.as_uri()]
        assert (errors, page.title()) == ([], "cbench report")
        assert page.locator("h2").first.inner_text() == f"{NAME}, n = 1,000: {NAME}"
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 4
        heat = page.locator("table").first
        for order in ([NAME, "brute", "grid"], ["grid", "brute", NAME]):
            heat.locator("th button").last.click()
            assert heat.locator("td.name").all_inner_texts() == order
        browser.close()
