"""Each behaviour that the docs offer for in-house code changes what is found."""

import pytest

HEADER = """\
import pandas as pd
from acme import thing
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.preprocessing import scale
df = pd.read_csv("a.csv")
X, y = df[["a", "b"]], df["y"]
"""
JUDGE = "cross_val_score(Ridge(), X, y)"
SIDES = "Ridge().fit(a, c).score(b, d)"


@pytest.mark.parametrize(
    ("entry", "code", "found"),
    [
        ('does = "source"\ntime = true', "X = thing()\n" + JUDGE, ["LK402"]),
        ('does = "split"\nparams = ["*arrays"]', "a, b, c, d = thing(scale(X), y)\n" + SIDES, ["LK101"]),
        (
            'does = "splitter"\norder = "folds"',
            "cross_val_score(Ridge(), X, y, cv=thing(), groups=df.shop)",
            ["LK502"],
        ),
        ('does = "transformer"\nlearns = "labels"', "X = thing().fit_transform(X, y)\n" + JUDGE, ["LK102"]),
        ('does = "learn-and-apply"\nlearns = "features"', "X = thing(X)\n" + JUDGE, ["LK101"]),
        ('does = "model"', "thing().fit(df, y)", ["LK601"]),
        ('does = "resampler"\ncopies = "adds"', "X, y = thing().fit_resample(X, y)\n" + JUDGE, ["LK201"]),
        ('does = "cross-validation"\nparams = ["model", "X", "y"]', "thing(Ridge(), scale(X), y)", ["LK101"]),
        ('does = "metric"', "thing(y, Ridge().fit(X, y).predict(X), df)", ["LK203"]),
        ('does = "same"', "Ridge().fit(thing(df), y)", ["LK601"]),
        ('does = "ignore"', "m = Ridge().fit(X, y)\nthing(m)\nm.score(X, y)", ["LK203"]),
    ],
    ids=lambda value: value.split('"')[1] if str(value).startswith("does") else "",
)
def test_an_entry_in_the_settings(project, entry, code, found):
    project.write({"a.py": HEADER + code})
    assert [finding["code"] for finding in project.report()["findings"]] == []
    project.write({"leaklint.toml": f'[[catalog]]\nnames = ["acme.thing"]\n{entry}'})
    assert [finding["code"] for finding in project.report()["findings"]] == found


@pytest.mark.parametrize("order", ["random", "time"])
@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ('params = ["*arrays"]\nreturns = ["train", "train", "test", "test"]', "a, c, b, d = thing({}, y)"),
        (
            'params = ["data", "labels"]\nreturns = ["train", "train", "test", "test"]',
            "df[['a', 'b']] = {}\na, c, b, d = thing(df, 'y')",
        ),
        (
            'params = ["X", "y"]\nreturns = ["train", "validation", "test", "train", "validation", "test"]',
            "a, _, b, c, _, d = thing({}, y)",
        ),
    ],
)
def test_a_split_returns_its_sides_in_any_order(project, order, entry, code):
    settings = f'[[catalog]]\nnames = ["acme.thing"]\ndoes = "split"\norder = "{order}"\n{entry}'
    for features, found in (("X", []), ("scale(X)", ["LK101"])):
        project.write({"leaklint.toml": settings, "a.py": f"{HEADER}{code.format(features)}\n{SIDES}"})
        report = project.report()
        assert [finding["code"] for finding in report["findings"]] == found
        assert len(report["evaluations"]) == 1


def test_a_method_is_named_through_its_class(project):
    settings = '[[catalog]]\nnames = ["acme.thing.prices"]\ndoes = "source"\ntime = true'
    project.write({"leaklint.toml": settings, "a.py": f"{HEADER}X = thing('eu').prices()\n{JUDGE}"})
    assert [finding["code"] for finding in project.report()["findings"]] == ["LK402"]
