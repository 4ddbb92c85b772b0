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
            "cross_val_score(Ridge(), X, y, cv=thing(), groups=y)",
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
