"""Small programs that the tests share."""

import json
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
FIXTURES = REPOSITORY / "fixtures"

IMPORTS = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
"""
LOAD = "X = pd.read_csv('rows.csv')\ny = X.pop('label')\n"
SCALE = "X = StandardScaler().fit_transform(X)\n"
EVALUATE = """\
X_train, X_test, y_train, y_test = train_test_split(X, y)
model = LogisticRegression().fit(X_train, y_train)
print(model.score(X_test, y_test))
"""
SELECT = "from sklearn.feature_selection import SelectKBest\nX = SelectKBest().fit_transform(X, y)\n"


def program(step=SCALE):
    """A script with `step` on line 7, between loading the rows and splitting them."""
    return IMPORTS + LOAD + step + EVALUATE


CLEAN = program("")
LEAKY = program()  # LK101, a warning
SEVERE = program(SELECT)  # LK102, an error

UNFOLLOWED = """\
import acme
from sklearn.svm import SVC

print(SVC().fit(acme.rows(), acme.labels()).score(acme.more_rows(), acme.more_labels()))
"""

HELPER = """\
from sklearn.preprocessing import StandardScaler


def prepare(rows):
    return StandardScaler().fit_transform(rows)
"""
CALLER = program("from helper import prepare\nX = prepare(X)\n")


def cell(source, kind="code", **fields):
    return {"cell_type": kind, "metadata": {}, "source": source.splitlines(keepends=True), **fields}


def notebook(*cells, **json_style):
    cells = [cell(entry) if isinstance(entry, str) else entry for entry in cells]
    document = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False} | json_style)


LEAKY_NOTEBOOK = notebook(cell("# Study", "markdown"), IMPORTS + LOAD, SCALE, EVALUATE)


def some_cases(project):
    """Every fourth of the annotated programs, which is enough for tests that are not about the rules."""
    for case in sorted((FIXTURES / "cases").rglob("*.py"))[::4]:
        project.write({case.relative_to(FIXTURES): case.read_bytes()})


def places(report):
    """The findings of a JSON report, as in "train.py:7 LK101"."""
    return [f"{found['path']}:{found['line']} {found['code']}" for found in report["findings"]]
