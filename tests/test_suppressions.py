import re
import sys

import pytest
from samples import CALLER, CLEAN, EVALUATE, HELPER, IMPORTS, LEAKY, LOAD, SCALE, notebook, places, program

from leaklint.core.rule_pages import rule_page

FIT = SCALE.strip()
IGNORE = "# leaklint: ignore[LK101]"


@pytest.mark.parametrize(
    "step",
    [
        f"{FIT}  {IGNORE} known and accepted",
        f"{IGNORE}\n{FIT}",
        f"{IGNORE} a reason that\n# goes on\n{FIT}",
        f"X = StandardScaler().fit_transform(\n    X\n)  {IGNORE}",
        f"X = (  {IGNORE}\n    StandardScaler().fit_transform(X)\n)",
        f"X = StandardScaler().fit_transform(\n    {IGNORE}\n    X\n)",
        f"if len(X):\n    {IGNORE}\n    {FIT}",
        f"{FIT}  # noqa: E501  # leaklint: ignore[LK4, fit-before-split]",
        f"{FIT}  #leaklint:ignore [lk1]",
        f"{FIT}\n\n# leaklint: ignore-file[LK1]",
        f"%time {FIT}  {IGNORE}",
    ],
)
def test_comments_that_silence(project, step):
    project.write({"a.py": program(step + "\n"), "b.ipynb": notebook(IMPORTS + LOAD, step, EVALUATE)})
    report = project.report()
    assert (report["findings"], report["problems"], report["summary"]["suppressed"]) == ([], [], 2)


@pytest.mark.parametrize(
    "step",
    [
        f"{FIT}  # noqa: LK101",
        f"{FIT}  # leaklint: ignore[LK102]",
        f"seed = 1  {IGNORE}\n{FIT}",
        f"{IGNORE}\n\n{FIT}",
        f"{FIT}\n{IGNORE}",
        f"{FIT}; note = '{IGNORE}'",
        f"if len(X):  {IGNORE}\n    {FIT}",
    ],
)
def test_comments_that_do_not(project, step):
    project.write({"a.py": program(step + "\n")})
    assert len(project.report()["findings"]) == 1


def test_a_comment_covers_its_own_cell_only(project):
    project.write({"a.ipynb": notebook(IMPORTS + LOAD, f"seed = 1  {IGNORE}", SCALE, EVALUATE)})
    assert len(project.report()["findings"]) == 1


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("# leaklint: ignore", "expected `ignore[LK101]`"),
        ("# leaklint: ignore[]", "expected `ignore[LK101]`"),
        ("# leaklint: disable=LK101", "expected `ignore[LK101]`"),
        ("# leaklint: ignore[LK1O1]", "did you mean `LK101`?"),
    ],
)
def test_a_malformed_comment_is_told(project, comment, message):
    project.write({"a.py": program(f"{FIT}  {comment}\n")})
    report = project.report()
    assert places(report) == ["a.py:7 LK101"]
    assert message in report["problems"][0]["message"]


def test_a_comment_survives_the_formatter(project):
    source = program(f"{FIT}  {IGNORE}\n")
    project.write({"a.py": source})
    project.tool(sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=30", "a.py")
    assert f"\n)  {IGNORE}" in project.read("a.py")
    assert project.report("--extend-select", "LK001")["findings"] == []


def test_a_comment_on_a_call_silences_that_caller_only(project):
    excused = CALLER.replace("prepare(X)", f"prepare(X)  {IGNORE}")
    project.write({"helper.py": HELPER, "demo.py": excused})
    assert project.report("--extend-select", "LK001")["findings"] == []
    project.write({"train.py": CALLER})
    (finding,) = project.report()["findings"]
    assert {step["path"] for step in finding["trace"]} - {"helper.py"} == {"train.py"}


def test_a_comment_in_a_helper_is_used_by_its_importer(project):
    project.write({"helper.py": HELPER.rstrip() + f"  {IGNORE}\n", "train.py": CALLER})
    for path in ("helper.py", "train.py"):
        assert project.report(path, "--extend-select", "LK001")["findings"] == []


def test_unused_comments_are_reported_on_request(project):
    project.write(
        {
            "partly.py": program(f"{FIT}  # leaklint: ignore[LK101, LK4]\n"),
            "all.py": "# leaklint: ignore-file[ALL]\n" + CLEAN,
            "kept.py": "seed = 1  # leaklint: ignore[LK101, LK001]\n",
            "used.py": "# leaklint: ignore-file[LK1]\n" + LEAKY,
            "unread.ipynb": notebook(f"seed = 1  {IGNORE}", "def broken(:"),
        }
    )
    assert project.report()["findings"] == []
    report = project.report("--select", "LK001")
    assert places(report) == ["all.py:1 LK001", "partly.py:7 LK001"]
    assert "`LK4`" in report["findings"][1]["message"]


def test_the_examples_of_the_rules_page(project):
    wrong, right = re.findall(r"```python\n(.*?)```", rule_page("LK001"), re.DOTALL)
    project.write({"wrong.py": wrong, "right.py": right})
    assert places(project.report("--select", "ALL")) == ["wrong.py:5 LK001"]
