"""`--fix` and `--diff` on files as people save them."""

import json
import os
import stat
from pathlib import Path

import jsonschema
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from programs import findings, fixed
from samples import EVALUATE, IMPORTS, LEAKY, LOAD, SCALE, cell, notebook, places, program

import leaklint
from leaklint import formats

pytestmark = pytest.mark.usefixtures("project")

SPLIT, REST = EVALUATE.split("\n", 1)
MOVED = (
    "scaler = StandardScaler()\nX_train = scaler.fit_transform(X_train)\nX_test = scaler.transform(X_test)\n"
)
FIXED = f"{IMPORTS}{LOAD}{SPLIT}\n{MOVED}{REST}"
HARD = program(SCALE + "X = X[X[:, 0] > 0]\n")
FILL = "X = SimpleImputer().fit_transform(X)\n"


def content(name):
    return Path(name).read_bytes()


def test_nothing_changes_without_fix(project):
    project.write({"train.py": LEAKY})
    for arguments in ((), ("--diff",), ("--format", "json")):
        assert project.run(*arguments).exit_code == 1
    assert project.read("train.py") == LEAKY


def test_fix_reports_what_is_left_and_a_second_run_changes_nothing(project):
    project.write({"train.py": LEAKY, "hard.py": HARD})
    result = project.run("--fix", "--format", "json")
    assert (result.exit_code, places(json.loads(result.stdout))) == (1, ["hard.py:7 LK101"])
    assert "fixed 1 finding in 1 file" in result.stderr
    assert project.read("train.py") == FIXED
    written = os.stat("train.py").st_mtime_ns
    assert project.run("--fix", "train.py").exit_code == 0
    assert os.stat("train.py").st_mtime_ns == written
    assert (project.run("--diff").exit_code, project.run("--diff").stdout) == (0, "")


@pytest.mark.parametrize(
    "text",
    [
        LEAKY.encode(),
        LEAKY.replace("\n", "\r\n").encode(),
        LEAKY.rstrip().encode(),
        LEAKY.encode("utf-8-sig"),
        program("# no\xa0break\n\f\n" + SCALE).encode(),
        ("# coding: latin-1\n" + program("# café\n" + SCALE)).encode("latin-1"),
    ],
)
def test_git_applies_the_diff(project, text):
    project.write({"a folder/train.py": text, "same.py": text})
    project.write({"fix.patch": project.run("--diff", "a folder").stdout_bytes})
    project.tool("git", "apply", "fix.patch")
    project.run("--fix", "same.py")
    assert content("a folder/train.py") == content("same.py") != text


def test_the_diff_of_a_notebook_names_its_cells_and_keeps_text_as_text(project):
    project.write({"study.ipynb": notebook(IMPORTS + LOAD, SCALE + "print('\x1b[2J')", EVALUATE)})
    shown = project.run("--diff").stdout
    assert "--- a/study.ipynb:cell 2\n" in shown and "+++ b/study.ipynb:cell 3\n" in shown
    assert " print('\\x1b[2J')\n" in shown


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: f"# coding: cp1252\n# café €\n{text}".encode("cp1252"),
        lambda text: text.replace("X_train", "données_𠀀").rstrip().encode(),
        lambda text: (
            f"try:\n\tpass\nexcept OSError :\n\tpass\n\f\n%matplotlib inline\r\n{text}  \n\n".encode()
        ),
    ],
)
def test_a_script_keeps_its_encoding_and_line_ends(project, saved):
    project.write({"train.py": saved(LEAKY)})
    assert project.run("--fix").exit_code == 0
    assert content("train.py") == saved(FIXED)


def _study(step, split, spell, **style):
    output = {"output_type": "stream", "name": "stdout", "text": [SCALE], "source": [SCALE]}
    cells = [
        cell("# Étude </b> 😀", "markdown"),
        cell(f"%matplotlib inline\n{IMPORTS}{LOAD}", id="a1", outputs=[output], execution_count=3),
        cell(f"# café\npass\n{step}".rstrip(), id="b2", metadata={"tags": ["x"], "weight": 1.50}),
        cell(f"%%time\n{split}".rstrip(), id="c3"),
        cell(REST),
    ]
    return notebook(*(each | {"source": spell(each["source"])} for each in cells), **style)


@pytest.mark.parametrize(
    ("spell", "style", "encode"),
    [
        (list, {}, str.encode),
        (list, {"indent": 2, "ensure_ascii": True}, str.encode),
        (list, {"indent": None}, str.encode),
        (list, {"indent": None, "separators": (",", ":")}, str.encode),
        (list, {"indent": "\t"}, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        (list, {}, lambda text: text.encode("utf-16")),
        (lambda lines: [line.replace("\n", "\r\n") for line in lines], {}, str.encode),
        ("".join, {}, str.encode),
    ],
)
def test_a_notebook_keeps_its_layout(project, spell, style, encode):
    project.write({"study.ipynb": encode(_study(SCALE, SPLIT, spell, **style))})
    assert project.run("--fix").exit_code == 0
    assert content("study.ipynb") == encode(_study("", f"{SPLIT}\n{MOVED}", spell, **style))


@settings(max_examples=40, phases=[Phase.generate])
@given(st.lists(st.sampled_from(["\n", "\n\n", "  # note\n", None]), min_size=11, max_size=11))
def test_any_cut_into_cells_gives_the_same_code(endings):
    lines = program(FILL + SCALE).splitlines()
    text = "".join(line + (ending or "\0") for line, ending in zip(lines, endings, strict=True))
    result = json.loads(fixed(notebook(*text.split("\0")), "study.ipynb"))
    code = "\n".join("".join(each["source"]) for each in result["cells"]).replace("  # note", "")
    assert code.split() == fixed(program(FILL + SCALE)).split() != program(FILL + SCALE).split()
    assert len(result["cells"]) == text.count("\0") + 1


@pytest.mark.parametrize(
    "step",
    [
        f"%time {SCALE}",
        f"get_ipython().run_cell_magic('time', '', {SCALE!r})\n",
    ],
)
def test_a_statement_that_does_not_own_its_line_stays(step):
    [finding] = findings(program(step))
    assert (finding.code, finding.fix) == ("LK101", None)


def test_links_and_permissions_are_kept(project):
    project.write({"real/train.txt": LEAKY})
    os.chmod("real/train.txt", 0o750)
    os.symlink("real/train.txt", "train.py")
    assert project.run("--fix", "train.py").exit_code == 0
    assert os.path.islink("train.py") and project.read("real/train.txt") == FIXED
    assert stat.S_IMODE(os.stat("train.py").st_mode) == 0o750
    assert os.listdir("real") == ["train.txt"]


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give a file away")
def test_the_owner_is_kept(project):
    project.write({"train.py": LEAKY})
    os.chown("train.py", 1234, 4321)
    assert project.run("--fix").exit_code == 0
    assert (os.stat("train.py").st_uid, os.stat("train.py").st_gid) == (1234, 4321)


@pytest.mark.parametrize("option", ["--fix", "--diff"])
def test_a_finding_without_a_fix_says_why(project, option):
    project.write({"hard.py": HARD})
    reason = "a column that decides the split does not exist yet in its final form"
    assert project.report()["findings"][0]["no_fix_reason"] == reason
    assert f"hard.py:7:5: LK101 has no fix: {reason}\n" in project.run(option).stderr


def test_a_file_that_changed_meanwhile_is_left_alone(project):
    project.write({"one.py": LEAKY, "other.py": LEAKY})
    fixes = leaklint.fix_paths(".")
    project.write({"one.py": LEAKY + "# saved just now\n"})
    [problem] = leaklint.write_fixes(fixes)
    assert problem.path.endswith("one.py") and "changed while" in problem.message
    assert (project.read("one.py"), project.read("other.py")) == (LEAKY + "# saved just now\n", FIXED)


def test_a_read_only_file_is_left_alone(project):
    project.write({"train.py": LEAKY})
    os.chmod("train.py", 0o444)
    result = project.run("--fix")
    assert result.exit_code == 2 and "train.py: not-analysed it is read-only" in result.stdout
    assert project.read("train.py") == LEAKY


def test_a_broken_file_does_not_stop_the_others(project):
    project.write({"train.py": LEAKY, "broken.py": "import sklearn\ndef (\n"})
    shown = project.run("--diff")
    assert shown.exit_code == 2 and "broken.py" in shown.stderr and "a/train.py" in shown.stdout
    assert project.run("--fix").exit_code == 2
    assert project.read("train.py") == FIXED


def test_standard_input_comes_back_fixed(project):
    project.write({"train.py": "# on disk\n"})
    result = project.run("--fix", "--stdin-filename", "train.py", "-", stdin=LEAKY)
    assert (result.exit_code, result.stdout, project.read("train.py")) == (0, FIXED, "# on disk\n")
    assert project.run("--fix", "-", stdin="x = 1\r\n").stdout_bytes == b"x = 1\r\n"
    assert project.run("--fix", "-", "train.py", stdin=LEAKY).exit_code == 2


@pytest.mark.parametrize(
    "text",
    [
        program(SCALE.strip() + "  # leaklint: ignore[LK101] known\n"),
        program(FILL + "# leaklint: ignore[LK101] known\n" + SCALE),  # the imputer cannot move without it
        "# leaklint: ignore-file[LK101]\n" + program(FILL + SCALE),
    ],
)
def test_a_suppressed_finding_is_not_fixed(text):
    assert fixed(text) == text


def test_a_baselined_or_unselected_finding_is_not_fixed(project):
    project.write({"old.py": LEAKY})
    project.run("--write-baseline", "known.json")
    project.write({"new.py": LEAKY})
    project.run("--fix", "--ignore", "LK101")
    assert project.read("new.py") == LEAKY
    assert project.run("--fix", "--baseline", "known.json").exit_code == 0
    assert (project.read("old.py"), project.read("new.py")) == (LEAKY, FIXED)


def test_a_module_whose_variables_others_import_is_not_fixed(project):
    project.write(
        {"pyproject.toml": "", "train.py": LEAKY, "plot.py": "from train import X\nprint(X[:, 0])\n"}
    )
    for arguments in ((), ("train.py",)):
        assert project.run("--fix", *arguments).exit_code == 1
    assert project.read("train.py") == LEAKY


def test_a_fix_that_leaves_a_leak_is_withdrawn():
    # The folds would still share one scaler, and no untouched rows are scored.
    ending = "cross_val_score(LogisticRegression(), X_train, y_train)\nmodel.predict(X_test)"
    text = LEAKY.replace("print(model.score(X_test, y_test))", ending)
    [finding] = findings(text)
    assert finding.fix is None and "would still leak" in finding.no_fix_reason
    assert fixed(text) == text


def test_json_carries_edits_that_give_the_fixed_file(project):
    project.write({"train.py": LEAKY})
    cold, warm = project.report(), project.report()
    assert cold == warm
    jsonschema.validate(cold, json.loads((Path(formats.__file__).parent / "report.schema.json").read_text()))
    lines, text = LEAKY.splitlines(keepends=True), LEAKY
    for edit in reversed(cold["findings"][0]["fix"]["edits"]):
        start = len("".join(lines[: edit["line"] - 1])) + edit["column"] - 1
        end = len("".join(lines[: edit["end_line"] - 1])) + edit["end_column"] - 1
        text = text[:start] + edit["text"] + text[end:]
    assert text == FIXED


def test_the_full_format_says_what_is_fixable(project):
    project.write({"train.py": LEAKY, "hard.py": HARD})
    shown = project.run().stdout
    assert shown.count("fixable: Split first, and learn from `X_train` only.") == 1
    assert shown.endswith("1 fixable: --diff shows the changes, and --fix makes them.\n")
    assert "fixable" not in project.run("hard.py").stdout


def test_the_api_works_out_fixes_only_when_asked():
    assert leaklint.lint_text(LEAKY).findings[0].fix is None
    assert findings(LEAKY)[0].fix.edits


def test_the_cache_gives_each_run_the_fixes_that_it_asks_for(project):
    ending = "cross_val_score(LogisticRegression(), X_train, y_train)\nmodel.predict(X_test)"
    project.write({"train.py": LEAKY, "withdrawn.py": LEAKY.replace(REST.splitlines()[1], ending)})
    kinds = [{}, {"fixes": True}, {"fixes": True}, {}]
    for options in (leaklint.Options(**kind) for kind in kinds):
        assert leaklint.lint_paths(".", options._replace(cache=True)) == leaklint.lint_paths(".", options)
