from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from samples import CALLER, CLEAN, HELPER, LEAKY, SEVERE

from leaklint import Options, Place, UsageError, lint_paths, lint_text, write_baseline


def test_text_in_and_a_report_out(project):
    report = lint_text(LEAKY, "train.py")
    (finding,) = report.findings
    assert (finding.code, finding.rule, report.exit_status) == ("LK101", "fit-before-split", 1)
    assert finding.place == Place(str(project.root / "train.py"), None, 7, 5, 7, 38)
    assert report.excerpts[finding.place].lines == ("X = StandardScaler().fit_transform(X)",)
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize("paths", ["train.py", Path("train.py"), [Path()], iter(["train.py", "."])])
def test_paths_in_every_form(project, paths):
    project.write({"train.py": LEAKY})
    assert len(lint_paths(paths).findings) == 1


@pytest.mark.parametrize("jobs", [0, 1])
def test_unsaved_modules_replace_or_add_to_those_on_disk(project, jobs):
    options = Options(jobs=jobs, cache=True)
    project.write({"train.py": CALLER})
    assert lint_paths("train.py", options, unsaved={"helper.py": HELPER}).findings
    project.write({"helper.py": "def prepare(rows):\n    return rows\n"})
    assert not lint_paths("train.py", options).findings
    assert lint_paths("train.py", options, unsaved={Path("helper.py"): HELPER}).findings


def test_an_unsaved_importer_counts(project):
    assert lint_text(HELPER, "helper.py", unsaved={"train.py": CALLER}).findings


def test_wrong_options_raise(project):
    with pytest.raises(UsageError, match="list of strings"):
        lint_text(CLEAN, options=Options(select="LK101"))


def test_progress_is_told(project):
    project.write({"a.py": CLEAN, "b.py": LEAKY})
    steps = []
    lint_paths(".", progress=lambda *step: steps.append(step))
    assert steps == [(1, 2), (2, 2)]


def test_a_baseline_can_be_written(project):
    project.write({"train.py": LEAKY})
    assert write_baseline(lint_paths("."), "known.json") == 1
    assert lint_paths(".", Options(baseline="known.json")).baselined == 1


@pytest.mark.parametrize("jobs", [0, 1])
def test_threads_do_not_disturb_each_other(project, jobs):
    with ThreadPoolExecutor(2) as pool:
        reports = pool.map(lambda text: lint_text(text, options=Options(jobs=jobs)), [LEAKY, SEVERE, CLEAN])
    assert [[finding.code for finding in report.findings] for report in reports] == [["LK101"], ["LK102"], []]
