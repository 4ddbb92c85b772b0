import json
import os
import re

import numpy as np
import pandas as pd
import pytest
from made_tables import at_random, equipment, measurements, messages, sales, with_copies
from samples import REPOSITORY, notebook

import leaklint
from leaklint.core.rule_pages import rule_page
from leaklint.read_data import readers

IMPORTS = """\
import os
from pathlib import Path
import pandas as pd
from sklearn.ensemble import RandomForestClassifier as Model
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score, train_test_split
"""
LOAD = "df = pd.read_csv('rows.csv')\n"
PICK = "X, y = df[['pressure', 'flow']], df['failed']\n"
PICK_SALES = "X, y = df[['price']], df['units']\n"
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y)\n"
SCORE = "print(Model().fit(X_train, y_train).score(X_test, y_test))\n"
SIDES = "print(Model().fit(train[['flow']], train['failed']).score(test[['flow']], test['failed']))\n"
TWO_FILES = "train, test = pd.read_csv('a.csv'), pd.read_csv('b.csv')\n"
RANDOM = LOAD + PICK + SPLIT + SCORE


def csv(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def copied():
    return pd.concat(with_copies(*at_random(measurements())))


def with_hint():
    frame = measurements()
    return frame.assign(hint=frame["failed"] * 3)


def codes(report):
    return [finding["code"] for finding in report["findings"]]


@pytest.fixture(scope="module", autouse=True)
def loaded_before_workers_fork():
    leaklint.lint_text(IMPORTS + RANDOM, options=leaklint.Options(isolated=True))


@pytest.fixture
def check(project):
    """The report on a script, which must be clean without the data."""

    def run(code, rows=None, *options, name="train.py"):
        tables = rows if isinstance(rows, dict) else {} if rows is None else {"rows.csv": rows}
        project.write({path: csv(it) if isinstance(it, pd.DataFrame) else it for path, it in tables.items()})
        project.write({name: IMPORTS + code})
        plain = project.report()
        assert (plain["findings"], plain["problems"]) == ([], [])
        return project.report("--read-data", *options)

    return run


def test_a_repeating_id_makes_rows_grouped_though_it_is_no_feature(check):
    report = check(RANDOM, equipment())
    (finding,) = report["findings"]
    assert (finding["code"], finding["line"], report["problems"]) == ("LK501", 8, [])
    assert finding["message"].endswith(": 900 rows come from 30 values of `pump_id`")
    assert "P00" not in json.dumps(report)


SHUFFLED = "df = df.sample(frac=1)\n"
CUT = "cut = int(len(df) * 0.8)\ntrain, test = df[:cut], df[cut:]\n"
ALL_BUT_TARGET = "X, y = df.drop(columns='failed'), df['failed']\n"
CASES = {
    "a row for each pump": (RANDOM, equipment(pumps=900), []),
    "an ordinary category": (RANDOM, equipment().rename(columns={"pump_id": "model"}), []),
    "groups in folds": (LOAD + PICK + "cross_val_score(Model(), X, y)", equipment(), ["LK501"]),
    "groups, shuffled and cut": (LOAD + SHUFFLED + CUT + SIDES, equipment(), ["LK501"]),
    "groups, filtered": (
        LOAD + "df = df[df.flow > 0.1].dropna()\n" + PICK + SPLIT + SCORE,
        equipment(),
        ["LK501"],
    ),
    "split by group": (
        LOAD + PICK + "cross_val_score(Model(), X, y, groups=df['pump_id'], cv=GroupKFold())",
        equipment(),
        [],
    ),
    "ids split first": (
        LOAD + "a, b = train_test_split(df['pump_id'].unique())\n"
        "train, test = df[df['pump_id'].isin(a)], df[df['pump_id'].isin(b)]\n" + SIDES,
        equipment(),
        [],
    ),
    "one row kept for each": (
        LOAD + "df = df.drop_duplicates('pump_id')\n" + PICK + SPLIT + SCORE,
        equipment(),
        [],
    ),
    "first visits only": (
        LOAD + "df = df[df['visit'] == 0]\n" + PICK + SPLIT + SCORE,
        equipment().assign(visit=np.arange(900) // 30),
        [],
    ),
    "first rows only": (RANDOM.replace(".csv'", ".csv', nrows=30"), equipment(), []),
    "first rows only, by a slice": (LOAD + "df = df[:30]\n" + PICK + SPLIT + SCORE, equipment(), []),
    "groups, with a row dropped": (
        LOAD + "df = df.drop([7])\n" + PICK + SPLIT + SCORE,
        equipment(),
        ["LK501"],
    ),
    "copies that reach two splits": (
        LOAD + PICK + SPLIT + "cross_val_score(Model(), X_train, y_train, cv=KFold(shuffle=True))\n" + SCORE,
        copied(),
        ["LK701"],
    ),
    "aggregated": (LOAD + "df = df.groupby('pump_id').max()\n" + PICK + SPLIT + SCORE, equipment(), []),
    "groups, cut": (LOAD + CUT + SIDES, equipment(), ["LK702"]),
    "groups in order, cut": (LOAD + CUT + SIDES, equipment().sort_values("pump_id"), []),
    "groups in two files": (
        TWO_FILES + SIDES,
        dict(zip(("a.csv", "b.csv"), at_random(equipment()), strict=True)),
        ["LK702"],
    ),
    "known groups, only predicted": (
        TWO_FILES + "print(Model().fit(train[['flow']], train['failed']).predict(test[['flow']]))",
        dict(zip(("a.csv", "b.csv"), at_random(equipment()), strict=True)),
        [],
    ),
    "groups, parted by a column": (
        LOAD + "train, test = df[df['split'] == 'train'], df[df['split'] == 'test']\n" + SIDES,
        equipment().assign(split=["train"] * 700 + ["test"] * 200),
        ["LK702"],
    ),
    "series": (LOAD + PICK_SALES + SPLIT + SCORE, sales(), ["LK401"]),
    "series in folds": (LOAD + PICK_SALES + "cross_val_score(Model(), X, y)", sales(), ["LK402"]),
    "series in time folds": (
        LOAD + PICK_SALES + "cross_val_score(Model(), X, y, cv=TimeSeriesSplit())",
        sales(),
        [],
    ),
    "series, cut": (LOAD + PICK_SALES + SPLIT.replace("y)", "y, shuffle=False)") + SCORE, sales(), []),
    "series, newest first, cut": (
        LOAD + PICK_SALES + SPLIT.replace("y)", "y, shuffle=False)") + SCORE,
        sales()[::-1],
        ["LK703"],
    ),
    "series, cut at a date": (
        LOAD + "train, test = df[df['date'] < '2023-10'], df[df['date'] >= '2023-10']\n" + SIDES,
        sales().set_axis(["date", "flow", "failed"], axis="columns"),
        [],
    ),
    "dates alone": (RANDOM, measurements().assign(date=pd.date_range("2020-01-01", periods=600)), []),
    "copies": (RANDOM, copied(), ["LK701"]),
    "copies in shuffled folds": (
        LOAD + PICK + "cross_val_score(Model(), X, y, cv=KFold(shuffle=True))",
        copied(),
        ["LK701"],
    ),
    "copies, cut": (LOAD + CUT + SIDES, copied(), ["LK701"]),
    "copies, dropped": (
        LOAD + "df = df.drop(columns='id').drop_duplicates()\n" + PICK + SPLIT + SCORE,
        copied().assign(id=range(620)),
        [],
    ),
    "telltale": (LOAD + ALL_BUT_TARGET + SPLIT + SCORE, with_hint(), ["LK704"]),
    "telltale, not picked": (RANDOM, with_hint(), []),
    "telltale, dropped": (LOAD + "del df['hint']\n" + ALL_BUT_TARGET + SPLIT + SCORE, with_hint(), []),
    "telltale, replaced": (
        LOAD + "df['hint'] = df['flow'] * 2\n" + ALL_BUT_TARGET + SPLIT + SCORE,
        with_hint(),
        [],
    ),
    "telltale, not loaded": (
        "df = pd.read_csv('rows.csv', usecols=['flow', 'failed'])\n" + ALL_BUT_TARGET + SPLIT + SCORE,
        with_hint(),
        [],
    ),
    "telltale, lagged": (
        LOAD
        + "df['hint'] = df['hint'].shift()\n"
        + ALL_BUT_TARGET
        + "cross_val_score(Model(), X, y, cv=TimeSeriesSplit())",
        with_hint(),
        [],
    ),
    "telltale, with labels in another file": (
        "X, y = pd.read_csv('X.csv'), pd.read_csv('y.csv')['failed']\n" + SPLIT + SCORE,
        {"X.csv": with_hint().drop(columns="failed"), "y.csv": with_hint()[["failed"]]},
        ["LK704"],
    ),
    "telltale by position": (
        LOAD + "X, y = df.iloc[:, [2, 5]], df.iloc[:, 4]\n" + SPLIT + SCORE,
        with_hint(),
        ["LK704"],
    ),
    "positions": (LOAD + "X, y = df.iloc[:, 1:4], df.iloc[:, -1]\n" + SPLIT + SCORE, measurements(), []),
    "one position too many": (
        LOAD + "X, y = df.iloc[:, 1:5], df.iloc[:, -1]\n" + SPLIT + SCORE,
        measurements(),
        ["LK601"],
    ),
    "positions in an array": (
        LOAD + "X, y = df.values[:, 1:], df['failed']\n" + SPLIT + SCORE,
        measurements(),
        ["LK601"],
    ),
    "positions after the index": (
        "df = pd.read_csv('rows.csv', index_col=0)\nX, y = df.iloc[:, :4], df['failed']\n" + SPLIT + SCORE,
        measurements(),
        ["LK601"],
    ),
    "positions after a move": (
        LOAD + "df['flow'] = df.pop('flow')\nX, y = df.iloc[:, :-1], df['flow']\n" + SPLIT + SCORE,
        measurements(),
        [],
    ),
    "positions after a join": (
        "df = pd.concat([pd.read_csv('rows.csv'), pd.read_csv('y.csv')], axis=1)\n"
        "X, y = df.iloc[:, :5], df.iloc[:, -1]\n" + SPLIT + SCORE,
        {"rows.csv": measurements(), "y.csv": measurements(seed=1)[["hours"]].add_prefix("next_")},
        [],
    ),
}


@pytest.mark.parametrize(("code", "rows", "expected"), CASES.values(), ids=CASES)
def test_the_data_decides(check, code, rows, expected):
    report = check(code, rows)
    assert (codes(report), report["problems"]) == (expected, [])


def test_a_small_test_set_is_reported_on_request(check):
    code = RANDOM.replace("(X, y)", "(X, y, test_size=0.1)")
    assert codes(check(code, measurements())) == []
    (finding,) = check(code, None, "--extend-select", "LK705")["findings"]
    assert "60 independent test rows can resolve a difference in score of about 0.13" in finding["message"]
    assert codes(check(RANDOM, None, "--extend-select", "LK705")) == []


def test_configured_columns_count_when_the_file_has_them(check, project):
    project.write({"leaklint.toml": 'group-columns = ["site"]'})
    assert codes(check(RANDOM, measurements())) == ["LK501"]


@pytest.mark.parametrize(
    "path",
    [
        "'../data/rows.csv'",
        "'data/rows.csv'",
        r"'data\\rows.csv'",
        "os.path.join(FOLDER, 'rows.csv')",
        "f'{FOLDER}/rows.csv'",
        "Path(FOLDER) / 'rows.csv'",
        "str(Path(FOLDER).joinpath('rows.csv'))",
        "Path(__file__).resolve().parent.parent / 'data' / 'rows.csv'",
        "Path(__file__).parents[1] / 'data/rows.csv'",
        "Path.cwd() / FOLDER / 'rows.csv'",
        "os.path.join(os.path.dirname(os.path.abspath(__file__)), '..', 'data', 'rows.csv')",
    ],
)
def test_paths(check, path):
    code = "FOLDER = 'data'\n" + RANDOM.replace("'rows.csv'", path)
    assert codes(check(code, {"data/rows.csv": equipment()}, name="src/train.py")) == ["LK501"]


def second_sheet(path):
    with pd.ExcelWriter(path) as book:
        measurements(9).to_excel(book, sheet_name="a")
        equipment(300).to_excel(book, sheet_name="b")


@pytest.mark.parametrize(
    ("call", "save"),
    [
        (
            "pd.read_csv('f', sep=';', decimal=',', encoding='cp1252')",
            lambda path: csv(equipment(), path_or_buf=path, sep=";", decimal=",", encoding="cp1252"),
        ),
        (
            f"pd.read_table('f', header=None, names={list(equipment().columns)})",
            lambda path: csv(equipment(), path_or_buf=path, sep="\t", header=False),
        ),
        (
            "pd.read_csv('f', index_col='pump_id', converters={'a': exit})",
            lambda path: csv(equipment(), path_or_buf=path),
        ),
        ("pd.read_parquet('f')", lambda path: equipment().to_parquet(path)),
        (
            "pd.read_json('f', lines=True)",
            lambda path: equipment().to_json(path, orient="records", lines=True),
        ),
        ("pd.read_excel('f.xlsx', sheet_name='b')", lambda path: second_sheet(f"{path}.xlsx")),
        ("pd.read_excel('f.xlsx', 1)", lambda path: second_sheet(f"{path}.xlsx")),
        ("pl.read_csv('f', separator='|')", lambda path: csv(equipment(), path_or_buf=path, sep="|")),
    ],
)
def test_files_are_read_with_the_codes_own_arguments(check, call, save):
    save("f")
    report = check(f"import polars as pl\ndf = {call}\n" + PICK + SPLIT + SCORE)
    assert (codes(report), report["problems"]) == (["LK501"], [])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("pd.read_csv('absent.csv')", "`absent.csv` was not read: no such file"),
        ("pd.read_csv(input())", "this data was not read: its path cannot be worked out from the code"),
        (
            "pd.read_csv('rows.csv', sep=input())",
            "`rows.csv` was not read: the argument `sep` is not a literal",
        ),
        ("pd.read_csv('rows.csv', encoding='ascii')", "`rows.csv` was not read: it is not ASCII text"),
        ("pd.read_csv('file://name:secret@/rows.csv')", "this data was not read: only local files are"),
        ("pd.read_pickle('rows.csv')", "this data was not read: `read_pickle` is not followed"),
        ("pd.read_sql('select 1', None)", "this data was not read: `read_sql` is not followed"),
        ("pd.read_csv('../outside.csv')", "`../outside.csv` was not read: it is outside the project"),
        ("pd.read_csv('link.csv')", "`link.csv` was not read: it is outside the project"),
        ("pd.read_csv('.')", "`.` was not read: not a regular file"),
    ],
)
def test_what_is_not_read_is_a_problem_at_the_reading_line(check, project, call, message):
    project.write({"outside.csv": csv(equipment()), "app/leaklint.toml": ""})
    os.symlink("../outside.csv", "app/link.csv")
    report = check(
        f"df = {call}\n" + PICK + SPLIT + SCORE, {"app/rows.csv": equipment()}, name="app/train.py"
    )
    (problem,) = report["problems"]
    assert (problem["path"], problem["line"], report["findings"]) == ("app/train.py", 6, [])
    assert problem["message"].startswith(message)
    result = project.run("--read-data")
    assert (result.exit_code, "1 problem left data unchecked" in result.stdout) == (0, True)


def test_a_file_that_is_too_large_is_a_problem(check):
    with open("rows.csv", "wb") as file:
        file.truncate(readers.MAX_BYTES + 1)
    (problem,) = check(RANDOM)["problems"]
    assert "larger than 250 MB" in problem["message"]


@pytest.mark.parametrize("name", ["rows.csv.gz", "rows.csv.xz", "rows.csv.zip", "rows.xlsx", "rows.parquet"])
def test_the_limit_is_on_the_unpacked_size(check, monkeypatch, name):
    kind = {"xlsx": "excel", "parquet": "parquet"}.get(name.split(".")[1], "csv")
    getattr(pd.DataFrame({"flow": [0.123456789] * 3000, "note": "alike" * 9}), f"to_{kind}")(
        name, index=False
    )
    monkeypatch.setattr(readers, "MAX_BYTES", 2 * os.path.getsize(name))
    (problem,) = check(RANDOM.replace("read_csv('rows.csv')", f"read_{kind}('{name}')"))["problems"]
    assert "when unpacked" in problem["message"]


def test_a_row_of_values_that_the_code_takes_for_a_header_is_not_shown(check):
    rows = csv(with_hint().assign(hint=lambda it: it["hint"] + 77700), header=False)
    report = check(LOAD + "X, y = df.iloc[:, [2, 5]], df.iloc[:, 4]\n" + SPLIT + SCORE, {"rows.csv": rows})
    assert report["problems"][0]["message"].endswith("pass `header=None`")
    assert "7770" not in json.dumps(report)


@pytest.mark.parametrize(
    "code",
    [
        "X, y = np.load('X.npy'), np.load('y.npy')",
        "arrays = np.load('both.npz')\nX, y = arrays['X'], arrays['y']",
        "rows = np.loadtxt('rows.txt', delimiter=';')\nX, y = rows[:, :-1], rows[:, -1]",
        "rows = np.genfromtxt('rows.txt', delimiter=';')\nX, y = rows[:, :-1], rows[:, -1]",
    ],
)
def test_numpy_files(check, code):
    frame = copied().assign(hint=lambda it: it["failed"] * 3)
    features, labels = frame[["pressure", "flow", "hint"]].to_numpy(), frame["failed"].to_numpy()
    np.save("X.npy", features)
    np.save("y.npy", labels)
    np.savez("both.npz", X=features, y=labels)
    np.savetxt("rows.txt", np.c_[features, labels], delimiter=";")
    report = check(f"import numpy as np\n{code}\n" + SPLIT + SCORE)
    assert (codes(report), report["problems"]) == (["LK701", "LK704"], [])


def test_an_array_of_objects_is_never_unpickled(check):
    np.save("X.npy", measurements().to_numpy())
    (problem,) = check(
        "import numpy as np\nX = np.load('X.npy', allow_pickle=True)\nX, y = X[:, 1:4], X[:, 4]\n"
        + SPLIT
        + SCORE
    )["problems"]
    assert "never unpickled" in problem["message"]


def test_a_folder_of_parquet_parts(check, project):
    equipment().to_parquet("parts", partition_cols=["site"])
    assert codes(check(RANDOM.replace("read_csv('rows.csv')", "read_parquet('parts')"))) == ["LK501"]
    os.symlink(project.root.parent, "parts/elsewhere")
    assert any("it has a link" in problem["message"] for problem in project.report("--read-data")["problems"])


@pytest.mark.parametrize(
    "code",
    [
        "import yaml\npath = yaml.safe_load(open('params.yaml'))['data']['path']",
        "path = os.environ.get('ROWS', 'rows.csv')",
        "import argparse\nparser = argparse.ArgumentParser()\n"
        "parser.add_argument('--rows', default='rows.csv')\npath = parser.parse_args().rows",
    ],
)
def test_paths_from_configuration(check, code):
    files = {"rows.csv": equipment(), "params.yaml": "data:\n  path: rows.csv"}
    assert codes(check(f"{code}\n" + RANDOM.replace("'rows.csv'", "path"), files)) == ["LK501"]


def test_near_copies_outlast_drop_duplicates(check):
    code = (
        "df = pd.read_csv('rows.csv').drop_duplicates()\nX, y = df[['text']], df['label']\n" + SPLIT + SCORE
    )
    frame = messages()
    assert codes(check(code, pd.concat([frame, frame[:40]]))) == []
    assert codes(check(code, pd.concat([frame, frame[:40].assign(text=frame["text"] + " now")]))) == ["LK701"]


def test_rows_that_cannot_be_rebuilt_are_a_problem(check):
    report = check(LOAD + "df = df.groupby('pump_id').head(1)\n" + PICK + SPLIT + SCORE, equipment())
    assert (codes(report), [problem["line"] for problem in report["problems"]]) == ([], [9])


def test_the_cache_notices_new_and_changed_data(check, project):
    assert len(check(RANDOM)["problems"]) == 1
    assert codes(check(RANDOM, equipment())) == ["LK501"]
    before = os.stat("rows.csv")
    project.write({"rows.csv": csv(equipment(pumps=900))})
    os.utime("rows.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.stat("rows.csv").st_size == before.st_size
    assert codes(project.report("--read-data")) == []


def test_pandas_is_imported_only_to_read_data(project):
    project.write({"train.py": IMPORTS + RANDOM, "rows.csv": csv(equipment())})

    def imports_pandas(*options):
        log = project.start(*options, python=["-X", "importtime"]).communicate()[1].decode()
        return bool(re.search(r"\| +pandas$", log, re.MULTILINE))

    assert [imports_pandas(), imports_pandas("--read-data"), imports_pandas("--read-data")] == [
        False,
        True,
        False,
    ]


def test_a_notebook_with_a_helper_and_a_suppression(project):
    helper = "import pandas as pd\ndef load(path):\n    return pd.read_csv(path)\n"
    cells = (IMPORTS, "from helper import load\ndf = load('rows.csv')\n" + PICK)
    project.write(
        {"helper.py": helper, "rows.csv": csv(copied()), "a.ipynb": notebook(*cells, SPLIT + SCORE)}
    )
    report = project.report("--read-data")
    assert ([(it["code"], it["cell"]) for it in report["findings"]], report["problems"]) == (
        [("LK701", 3)],
        [],
    )
    project.write({"a.ipynb": notebook(*cells, "# leaklint: ignore[LK701] known\n" + SPLIT + SCORE)})
    assert project.report("--read-data")["summary"]["suppressed"] == 1


def pages_tables():
    visits = equipment().set_axis(
        ["patient_id", "site", "weight", "pulse", "age", "admitted"], axis="columns"
    )
    loans = measurements(400).set_axis(["site", "income", "rate", "age", "defaulted"], axis="columns")
    return {
        "reviews.csv": copied().drop(columns="site").rename(columns={"failed": "liked"}),
        "visits_train.csv": visits[:600][visits["patient_id"][:600] < "P025"],
        "visits_test.csv": visits[600:],
        "sales.csv": sales()[::-1],
        "loans.csv": loans.assign(recovery_fee=loans["rate"].where(loans["defaulted"] == 1)),
    }


@pytest.mark.parametrize("code", ["LK701", "LK702", "LK703", "LK704", "LK705"])
def test_the_examples_of_the_rules_pages(project, code):
    wrong, right = re.findall(r"```python\n(.*?)```", rule_page(code), re.DOTALL)
    project.write({name: csv(frame) for name, frame in pages_tables().items()})
    project.write({"wrong.py": wrong, "right.py": right})
    report = project.report("--read-data", "--extend-select", code)
    assert ([(it["path"], it["code"]) for it in report["findings"]], report["problems"]) == (
        [("wrong.py", code)],
        [],
    )


def test_the_shipped_example(project):
    script = str(REPOSITORY / "examples" / "pump_faults.py")
    assert project.run(script, "--no-cache").exit_code == 0
    (finding,) = project.report(script, "--no-cache", "--read-data")["findings"]
    assert f"warning[LK501]: {finding['message']}" in (REPOSITORY / "docs" / "data.md").read_text(
        encoding="utf-8"
    )
