"""What the page says, read without a browser."""

import re
from html.parser import HTMLParser

import pytest
from samples import CALLER, CLEAN, EVALUATE, FIXTURES, HELPER, IMPORTS, LEAKY, LEAKY_NOTEBOOK, LOAD, SCALE

import leaklint
from leaklint.core.codes import RULES
from leaklint.formats import render


class Page(HTMLParser):
    """Each element as its tag, its attributes and all the text within it."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(html)
        assert not self._open

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, "text": "", "class": ""} | dict(attributes))
        if tag not in ("meta", "input"):
            self._open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self._open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self._open:
            element["text"] += data

    def find(self, tag, kind=None):
        return [it for it in self.elements if it["tag"] == tag and kind in (None, *it["class"].split())]

    def texts(self, tag, kind=None):
        return [element["text"] for element in self.find(tag, kind)]

    def leaking_path(self):
        return {element["data-edge"] for element in self.find("path", "leak")}


def page_of(project, files, *arguments):
    project.write(files)
    return Page(project.run("--format", "html", *arguments).stdout)


def test_a_finding_has_its_source_its_trace_and_its_flow(project):
    page = page_of(project, {"train.py": LEAKY})
    assert page.texts("mark", "fault") == ["StandardScaler().fit_transform(X)"]
    assert page.texts("mark", "step") == ["train_test_split(X, y)", "model.score(X_test, y_test)"]
    assert [line["data-number"] for line in page.find("div", "line")] == ["7", "8", "10"]
    assert page.texts("g") == [
        "sourcerows.csv",
        "stepline 7",
        "splitline 8",
        "training side",
        "modelLogisticRegression",
        "scoreline 10",
        "held-out sideX_test",
    ]
    assert page.leaking_path() == {"held step", "step split", "split training", "training fit"}


def test_a_step_below_the_split_is_drawn_after_it(project):
    split, _, judged = EVALUATE.partition("\n")
    steps = "scaler = StandardScaler().fit(X)\nX_train = scaler.transform(X_train)\n"
    page = page_of(project, {"train.py": f"{IMPORTS}{LOAD}{split}\n{steps}{judged}"})
    assert page.leaking_path() == {"held step", "step fit"}


def test_the_page_from_the_cache_is_the_same(project):
    project.write({"train.py": LEAKY})
    cold = project.run("--format", "html").stdout
    assert list((project.root / ".leaklint_cache").glob("*.entry"))
    assert project.run("--format", "html").stdout == cold


def test_cells_and_other_files_are_named(project):
    page = page_of(project, {"study.ipynb": LEAKY_NOTEBOOK, "helper.py": HELPER, "train.py": CALLER})
    assert page.texts("div", "where") == ["train.py", "cell 3", "cell 4"]
    assert "stepcell 3:1" in page.texts("g")


def test_a_clean_run_says_so_and_a_skipped_file_is_not_clean(project):
    assert page_of(project, {"a.py": CLEAN}).texts("header")[0].endswith(": no leaks.")
    page = page_of(project, {"b.py": SCALE + "def ("})
    assert page.texts("header")[0].endswith("1 problem left code unchecked.")
    assert page.texts("li") == ["b.py:2 syntax error: this file was skipped"]


def test_only_the_name_of_a_data_source_is_shown(project):
    project.write({"train.py": LEAKY.replace("rows.csv", "https://example.org/private/rows.csv?key=a/b")})
    html = project.run("--format", "html").stdout
    assert (Page(html).texts("g", "source"), "key=" in html, "private" in html) == (
        ["sourcerows.csv"],
        False,
        False,
    )


@pytest.mark.parametrize("code", [code for code in RULES if not re.match("LK[07]|LK603", code)])
def test_every_rule_about_code_has_a_marked_path(project, code):
    cases = (path.read_text("utf-8") for path in sorted(FIXTURES.glob(f"cases/{code.lower()}_*.py")))
    case = next(cases) if RULES[code].on_by_default else CLEAN + EVALUATE.partition("\n")[2]
    report = leaklint.lint_text(case, "case.py", leaklint.Options(select=[code]))
    page = Page(render(report, "html"))
    assert len(page.find("g", "fault")) == len(report.findings) > 0
    stages = {box["class"].split()[0] for box in page.find("g")}
    assert {stage for edge in page.leaking_path() for stage in edge.split()} & stages
