import base64
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from kernrec_core import InputError
from kernrec_plugins.reports import Report

AWKWARD = '<b>"R&D"</b> $\\frac{$ 温度'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def chart_texts(self):
        sources = [attrs["src"].partition("base64,")[2] for tag, attrs in self.tags if tag == "img"]
        return [list(ElementTree.fromstring(base64.b64decode(source)).itertext()) for source in sources]


def full_report(text):
    report = Report(text, text)
    report.heading(text)
    report.text(text)
    report.notes([text])
    report.facts({text: [text]})
    with report.folded(text):
        report.code(text)
    report.table([text], [[text]], caption=text)
    report.bars([text, "b"], [0.5, np.nan], axis=text, marked=[0])
    report.boxes([text, "b"], [[0.1, np.nan], [0.3, np.nan]], axis=text)
    return report


@pytest.mark.filterwarnings("error")
def test_users_text_stays_text_in_the_page_and_its_charts(tmp_path):
    full_report(AWKWARD).save(tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "b" not in [tag for tag, _ in page.tags]
    assert page.texts.count(AWKWARD) == 13
    assert [texts.count(AWKWARD) for texts in page.chart_texts()] == [2, 2]
    assert [attrs["alt"] for tag, attrs in page.tags if tag == "img"] == [AWKWARD] * 2


def test_characters_that_xml_forbids_are_replaced(tmp_path):
    report = Report("t")
    report.bars(["a\x1b[1m\udc80"], [1.0], axis="x")
    report.save(tmp_path / "r.html")
    assert "a\ufffd[1m\ufffd" in Page(tmp_path / "r.html").chart_texts()[0]


def test_equal_content_gives_equal_bytes_with_nothing_to_fetch(tmp_path):
    for name in "ab":
        full_report("plain").save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    links = [attrs[key] for _, attrs in Page(tmp_path / "a").tags for key in ("src", "href") if key in attrs]
    assert [link[:5] for link in links] == ["data:"] * 2


def test_numbers_are_formatted(tmp_path):
    report = Report("t")
    report.table(list("abcde"), [[np.int64(12345), np.float32(0.12345), np.nan, 2.5e6, True]])
    report.save(tmp_path / "r.html")
    assert {"12,345", "0.123", "\N{EN DASH}", "2,500,000", "yes"} <= set(Page(tmp_path / "r.html").texts)


def test_a_place_that_cannot_be_written_is_bad_input(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        Report("t").save(tmp_path / "file" / "r.html")


def test_importing_does_not_load_matplotlib():
    code = "import sys, kernrec_plugins.reports; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
