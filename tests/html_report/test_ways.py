"""A way tells the flow that is in the code."""

from pathlib import Path

import pytest
from samples import CLEAN, EVALUATE, FIXTURES, IMPORTS, LEAKY, LOAD, SCALE

from leaklint import Options, lint_paths, lint_text
from leaklint.formats import FORMATS, render

pytestmark = pytest.mark.usefixtures("project")  # an empty folder, where no script writes `train.csv`

SPLIT, FIT, SCORE = EVALUATE.splitlines(keepends=True)


def way(source, code=None):
    """The way of the one finding, or else of the one evaluation. The stop at fault has a `!`."""
    report = lint_text(source, "train.py", Options(coverage=True, select=[code] if code else None))
    [told] = report.findings or report.evaluations
    return [f"{'!' * step.at_fault}{step.kind} {step.side} {step.label}".strip() for step in told.way]


def case(name):
    return (FIXTURES / "cases" / name).read_text("utf-8")


def test_steps_are_on_the_side_that_they_learn_from_or_resample():
    steps = (
        "from imblearn.over_sampling import SMOTE\n"
        "scaler = StandardScaler().fit(X_train)\n"
        "X_train, y_train = SMOTE().fit_resample(scaler.transform(X_train), y_train)\n"
        "X_test = scaler.transform(X_test)\n"
    )
    assert way(IMPORTS + LOAD + SPLIT + steps + FIT + SCORE) == [
        "source both rows.csv",
        "split both train_test_split",
        "learn train StandardScaler",
        "resample train SMOTE",
        "fit train LogisticRegression",
        "score held model.score",
    ]


def test_a_step_below_the_split_comes_after_it():
    steps = "X_train = StandardScaler().fit(X).transform(X_train)\n"
    assert way(IMPORTS + LOAD + SPLIT + steps + FIT + SCORE)[1:3] == [
        "split both train_test_split",
        "!learn both StandardScaler",
    ]


def test_separate_files_are_not_split():
    assert way(case("lk104_loop_fills_each_with_own_median.py")) == [
        "source train train.csv",
        "source held test.csv",
        "learn train d['balance'].median",
        "!learn held d['balance'].median",
        "fit train RandomForestClassifier",
        "predict held forest.predict",
    ]


def test_rows_that_join_one_side_come_after_the_split():
    more = "X_train = pd.concat([X_train, pd.read_csv('more.csv')])\n"
    source = IMPORTS + "extra = pd.read_csv('more.csv')\n" + LOAD + SPLIT + more + FIT + SCORE
    assert way(source)[:3] == ["source both rows.csv", "split both train_test_split", "source train more.csv"]


def test_sides_that_are_only_saved_reach_no_model():
    save = "import numpy as np\nnp.save('a.npy', X_train)\nnp.save('b.npy', X_test)\n"
    assert way(IMPORTS + LOAD + SCALE + SPLIT + save)[3:] == ["export train np.save", "export held np.save"]


def test_a_parameter_is_a_source_and_returned_sides_end_at_their_function():
    function = f"def prepare(X, y):\n    {SCALE}    return train_test_split(X, y)\n"
    stops = way(IMPORTS + function)
    assert (stops[0], stops[3:]) == ("source both", ["export train prepare", "export held prepare"])


def test_a_score_on_some_training_rows_has_no_held_out_side():
    source = f"{IMPORTS}{LOAD}print(LogisticRegression().fit(X, y).score(X[:100], y[:100]))\n"
    assert way(source) == ["source train rows.csv", "fit train LogisticRegression", "!score train score"]


def test_a_way_leads_through_a_saved_table_into_the_next_script(project):
    fill = "df = pd.read_csv('raw.csv')\ndf.fillna(df.mean()).to_csv('rows.csv')\n"
    project.write({"prepare.py": IMPORTS + fill, "train.py": CLEAN})
    [finding] = lint_paths(".").findings
    assert [(step.label, Path(step.place.path).name) for step in finding.way[:3]] == [
        ("raw.csv", "prepare.py"),
        ("df.mean", "prepare.py"),
        ("train_test_split", "train.py"),
    ]


def test_a_fit_on_all_rows_passes_the_split_by():
    assert way(case("lk202_fit_on_all_rows.py"))[1:3] == [
        "split held train_test_split",
        "!fit train RandomForestRegressor",
    ]


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("lk402_integer_cv_from_constant.py", "!split both cross_val_score"),
        ("lk502_groups_with_integer_cv.py", "!split both cross_val_score"),
        ("lk601_comprehension_excludes_only_ids.py", "!fit train GradientBoostingClassifier"),
        ("lk303_best_params_rebuilt_and_cross_validated.py", "!score held cross_validate"),
        ("lk403_backward_fill_on_sorted_rows.py", "!step both sales['footfall'].bfill"),
    ],
)
def test_the_rule_decides_which_part_of_a_call_is_at_fault(name, fault):
    assert fault in way(case(name))


def test_every_finding_of_the_annotated_programs_has_one_stop_at_fault_where_it_is_reported():
    report = lint_paths(FIXTURES / "cases", Options(extend_select=["LK304"]))
    assert len({finding.code for finding in report.findings}) >= 20
    # A training loop that is only skimmed has no model whose way could be told.
    for finding in (it for it in report.findings if it.way or it.code not in ("LK302", "LK303")):
        [at] = [step.place for step in finding.way if step.at_fault]
        assert at.order[:2] == finding.place.order[:2]
        assert finding.place.line <= at.line <= finding.place.end_line


@pytest.mark.parametrize(
    ("call", "label"),
    [
        ("read_csv('data/raw/my rows.csv')", "my rows.csv"),
        (r"read_csv('C:\\data\\rows.csv')", "rows.csv"),
        ("read_csv('https://bob:secret@host.invalid')", "pd.read_csv"),
        ("read_csv('https://bob:a/secret@host.invalid')", "pd.read_csv"),
        ("read_csv('https://bob:secret@host.invalid/secret/rows.csv?key=secret/a.csv')", "rows.csv"),
        ("read_csv('https://host.invalid/share/secret')", "pd.read_csv"),
        ("read_sql('select a/secret from db.secret', 'postgresql://bob:secret@host.invalid')", "pd.read_sql"),
        ("read_sql(\"select * from t where key = 'secret.csv'\", None)", "pd.read_sql"),
    ],
)
def test_no_format_repeats_a_secret_from_a_line_that_it_does_not_quote(project, monkeypatch, call, label):
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("nothing may be fetched"))
    assert way(CLEAN.replace("read_csv('rows.csv')", call))[0] == f"source both {label}"
    project.write({"train.py": LEAKY.replace("read_csv('rows.csv')", call)})
    report = lint_paths(".", Options(coverage=True, read_data=True, fixes=True))
    assert [name for name in FORMATS if "secret" in render(report, name)] == []
