"""The report in a real browser."""

import shutil
from types import SimpleNamespace

import pytest

from tests.report.runs import (
    DOLLARS,
    JAPANESE,
    KOREAN,
    LEVEL,
    MARKUP,
    odd_names_run,
    wide_run,
    wine_run,
)

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: apt-get install chromium")

STRAY_LABELS = """[...document.querySelectorAll("svg.chart text")].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.closest("svg").getBoundingClientRect();
    return inner.left < outer.left - 2 || inner.right > outer.right + 8 || inner.height < 8;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    with browser.new_context(offline=True) as context:

        def opened(run):
            path = tmp_path / "report.html"
            run.save_report(path)
            page = context.new_page()
            seen = SimpleNamespace(page=page, url=path.as_uri(), requests=[], complaints=[])
            page.on("request", lambda request: seen.requests.append(request.url))
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: seen.complaints.append(str(what)))
            page.goto(seen.url)
            return seen

        yield opened


def test_it_shows_its_charts_and_asks_for_nothing(visit):
    seen = visit(wine_run())
    charts = seen.page.locator("svg.chart").all()
    assert [chart.get_attribute("aria-label") for chart in charts] == [
        "Confusion matrix",
        "Importance by feature",
        "Importance by feature",
        "SHAP values by feature",
        "Score against number of features",
        "Scores and impurity against alpha",
    ]
    assert all(chart.bounding_box()["width"] > 400 for chart in charts)
    assert seen.page.locator(".tree .leaf").count() >= 3
    assert seen.page.locator("svg.histogram").count() == 2 * 4
    assert seen.page.title() == "Which measurements tell the cultivar?"
    assert seen.page.evaluate(
        "[...document.querySelectorAll('a')].every(a => document.querySelector(a.hash))"
    )
    assert (seen.requests, seen.complaints) == ([seen.url], [])


def test_markup_in_the_data_stays_text(visit):
    seen = visit(odd_names_run())
    page = seen.page
    assert page.locator("img, script, [onerror]").count() == 0
    for section in (
        "importance",
        "curve",
        "pruning",
        "table",
        "script",
        "distributions",
        "lineage",
    ):
        assert MARKUP in page.locator(f"#{section}").inner_text(), section
    assert LEVEL in page.locator("#distributions").inner_text()
    labels = page.locator("svg.chart text").all_text_contents()
    assert {DOLLARS, JAPANESE, KOREAN, "<b>yes", "いいえ"} <= set(labels)
    assert page.title() == "</title><script>x()</script>"
    assert (seen.requests, seen.complaints) == ([seen.url], [])


@pytest.mark.parametrize("run", [wine_run, odd_names_run, wide_run])
def test_it_fits_a_desk_and_a_phone(visit, run):
    page = visit(run()).page
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in (1280, 375):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(STRAY_LABELS) == []


def test_a_notebook_cell_styles_nothing_outside_itself(browser):
    run = wine_run()
    outside = "<h2 class='card'>a</h2><table><tr><td>b</td></tr></table>"
    looks = """["h2", "td"].map(tag => getComputedStyle(document.querySelector(tag)))
        .map(style => [style.font, style.padding, style.color, style.border])"""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(outside)
        plain = page.evaluate(looks)
        cells = [each._repr_html_() for each in (run, run.results[-1], run.pipeline)]
        page.set_content(outside + "".join(cells))
        assert page.evaluate(looks) == plain
        cells = page.locator(".featdsl").all()
        assert [cell.locator("svg.chart").count() for cell in cells] == [6, 1, 0]
        assert all(name in cells[2].inner_text() for name in run.pipeline.columns)
