"""Names from a trace stay text, in a notebook and in a terminal."""

import shutil
from html.parser import HTMLParser

import memprof_gpu as mp
import pytest
from playwright.sync_api import sync_playwright

MARKUP = "</pre></td><img src=x>&amp;"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(attrs)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("query", [mp.analyze, mp.oom, mp.events, mp.blocks, mp.live, mp.sites])
def test_names_stay_text(snapshot_of, query):
    found = query(mp.InMemory("<b>name", snapshot_of(MARKUP + "\x1b[2J")))
    page = Page(found._repr_html_())
    assert set(page.tags) <= {"pre", "table", "thead", "tbody", "tr", "th", "td"}
    for shown in (page.text, repr(found)):
        assert MARKUP + "\\x1b[2J" in shown
        assert "\x1b" not in shown


def test_a_report_is_shown_in_a_sandbox(snapshot_of):
    report = mp.report(snapshot_of('"></iframe>' + MARKUP))
    page = Page(report._repr_html_())
    assert (page.tags, page.attributes["sandbox"]) == (["iframe"], "allow-scripts")


def test_the_links_of_a_report_stay_in_its_frame(dumps):
    with sync_playwright() as playwright:
        notebook = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        notebook.set_content(mp.report(dumps)._repr_html_())
        notebook.frame_locator("iframe").locator('a[href^="#trace=5"]').first.click()
        notebook.frames[1].wait_for_url("about:srcdoc#trace=5&pool=0")
        assert "log_samples" in notebook.frames[1].inner_text("body")


def test_a_table_shows_its_first_rows(snapshot_of):
    table = mp.events(snapshot_of(*["f"] * 1200))
    assert Page(table._repr_html_()).tags.count("tr") == 11
    lines = repr(table).splitlines()
    assert lines[0].split() == table.columns
    assert "0x1000" in lines[1].split()
    assert lines[11:] == ["The first 10 of 1,200 rows"]
