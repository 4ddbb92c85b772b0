"""What the page says, read without a browser."""

from html.parser import HTMLParser

import pytest
from samples import CALLER, CLEAN, FIXTURES, HELPER, LEAKY, LEAKY_NOTEBOOK, SCALE, UNFOLLOWED, program

import leaklint
from leaklint.formats import render


class Page(HTMLParser):
    """Each element as its tag, its attributes and all the text within it."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(html)
        assert not self._open

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, "text": "", "class": "", "id": ""} | dict(attributes))
        if tag not in ("meta", "wbr"):
            self._open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self._open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self._open:
            element["text"] += data

    def find(self, tag, kind=None):
        found = (it for it in self.elements if it["tag"] == tag)
        return [it for it in found if kind in (None, it["id"], *it["class"].split())]

    def texts(self, tag, kind=None):
        return [" ".join(element["text"].split()) for element in self.find(tag, kind)]


def page_of(project, files, *arguments):
    project.write(files)
    return Page(project.run("--format", "html", *arguments).stdout)


def test_a_finding_has_its_source_its_trace_its_way_and_its_repair(project):
    page = page_of(project, {"train.py": LEAKY})
    assert page.texts("mark", "fault") == ["StandardScaler().fit_transform(X)"]
    assert page.texts("mark", "step") == ["train_test_split(X, y)", "model.score(X_test, y_test)"]
    assert page.texts("div", "box") == [
        "source X rows.csv line 5",
        "learns StandardScaler line 7",
        "split train_test_split line 8",
        "fit X_train LogisticRegression line 9",
        "score X_test model.score line 10",
    ]
    assert page.texts("div", "fault") == ["learns StandardScaler line 7", "fit-before-split"]
    assert "X_test" in page.texts("code")
    assert page.texts("div", "removed") == [SCALE.strip()]
    assert any("fit_transform(X_train)" in line for line in page.texts("div", "added"))


def test_the_page_is_the_same_from_the_cache_and_from_the_api(project):
    project.write({"train.py": LEAKY})
    project.run()  # its cache entry has no diagrams
    cold = project.run("--format", "html").stdout
    assert list((project.root / ".leaklint_cache").glob("*.entry"))
    assert project.run("--format", "html").stdout == cold
    assert render(leaklint.lint_paths(".", leaklint.Options(fixes=True)), "html") == cold


def test_cells_and_other_files_are_named(project):
    page = page_of(project, {"study.ipynb": LEAKY_NOTEBOOK, "helper.py": HELPER, "train.py": CALLER})
    assert page.texts("div", "where") == ["helper.py", "train.py", "cell 3", "cell 4"]
    assert page.texts("small")[:3] == ["train.py, line 5", "helper.py, line 5", "train.py, line 9"]
    assert "learns StandardScaler cell 3, line 1" in page.texts("div", "box")


def test_many_like_steps_share_a_box(project):
    fills = "".join(f"X['c{n}'] = X['c{n}'].fillna(X['c{n}'].mean())\n" for n in range(10))
    page = page_of(project, {"train.py": program(fills + SCALE)}, "--select", "LK101")
    assert len(page.find("div", "box")) == 6
    assert page.texts("div", "learn")[0].endswith("X['c2'].mean line 9 and 7 more")


@pytest.mark.parametrize(
    ("case", "argument"),
    [
        ("lk302_keras_early_stopping.py", "validation_data=(X_test, y_test)"),
        ("lk302_catboost_use_best_model.py", "eval_set=test_pool"),
    ],
)
def test_the_argument_that_leaks_is_marked(project, case, argument):
    page = page_of(project, {case: (FIXTURES / "cases" / case).read_bytes()})
    assert [text.rstrip(",") for text in page.texts("mark", "argument")] == [argument]


def test_a_clean_run_says_what_was_checked_and_what_was_not(project):
    page = page_of(project, {"a.py": CLEAN, "b.py": UNFOLLOWED, "c.py": "def ("}, "--select", "LK102,LK701")
    lists = {it["id"]: " ".join(it["text"].split()) for it in page.find("details") if "open" in it}
    assert lists["problems"].endswith("c.py:1 syntax error: this file was skipped")
    assert "b.py:4" in lists["unchecked"]
    assert lists["evaluations"].endswith("LogisticRegression is scored on X_test, from a random split")
    assert lists["read"] == "Files read (3) a.py 1 evaluation b.py c.py"
    assert lists["applied"].startswith("Rules applied (1) LK102")
    assert all(code in page.texts("details", "not-applied")[0] for code in ("LK101", "LK701"))


def test_coverage_draws_each_evaluation(project):
    page = page_of(project, {"a.py": CLEAN}, "--coverage")
    assert [box["class"].split()[1] for box in page.find("div", "box")] == ["source", "split", "fit", "score"]
