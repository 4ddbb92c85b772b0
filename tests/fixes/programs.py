"""Programs before and after their fix, and the tables that they run on."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from samples import FIXTURES

import leaklint

PRELUDE = """\
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
df = pd.read_csv("rows.csv", parse_dates=["date"])
X, gappy, y = df[["a", "b", "c"]], df[["a", "gaps"]], df["label"]
train = pd.read_csv("rows.csv")
test = pd.read_csv("test.csv")


"""
SPLIT = """\
X_train, X_test, y_train, y_test = train_test_split(X, y)
LogisticRegression().fit(X_train, y_train).score(X_test, y_test)
"""
PREDICT = 'predicted = LogisticRegression().fit(X_train, train["label"]).predict_proba(X_test)\n'
ROWS = 120


class Change(NamedTuple):
    before: str
    after: str


def read_change(diff):
    lines = diff.splitlines(keepends=True)
    return Change(*("".join(line[1:] or "\n" for line in lines if line[0] != other) for other in "+-"))


def changes_in(name, ending=""):
    """The cases of a fixture, each under a line such as "@@ a scaler"."""
    parts = re.split(r"^@@ (.*)\n", (FIXTURES / "fixes" / f"{name}.diff").read_text(), flags=re.MULTILINE)
    return [
        pytest.param(Change(*(_program(text + ending) for text in read_change(diff))), id=title)
        for title, diff in zip(parts[1::2], parts[2::2], strict=True)
    ]


def _program(body):
    return PRELUDE + body.replace("SPLIT\n", SPLIT).replace("PREDICT\n", PREDICT)


def table(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(5, 2, (ROWS, 4)), columns=["a", "b", "c", "gaps"])
    rows.loc[::4, "gaps"] = np.nan
    return rows.assign(
        label=(rows["a"] + random.normal(size=ROWS) > 6).astype(int),
        date=random.permutation(pd.date_range("2020-01-01", periods=ROWS)),
        site=random.integers(0, 10, ROWS),
        text=[f"common word{number}" for number in random.integers(0, 200, ROWS)],
    )


def fixed(text, name="study.py", **options):
    files = leaklint.fix_paths(name, leaklint.Options(isolated=True, **options), unsaved={name: text}).files
    return files[0].after.decode() if files else text


def findings(text, name="study.py", **options):
    return leaklint.lint_text(text, name, leaklint.Options(isolated=True, fixes=True, **options)).findings


def execute(text):
    variables = {}
    exec(compile(text, "study.py", "exec"), variables)
    return variables
