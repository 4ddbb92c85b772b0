"""Each place that trains or scores a model is in an evaluation, has no held-out rows, or is unchecked."""

import pytest

import leaklint

HEAD = """import acme, pandas as pd, torch
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
df = pd.read_csv("a.csv")
X, y = df[["a", "b"]], df["y"]
a, b, c, d = train_test_split(X, y)
"""
DEEP = "def main(o):\n" + "".join(f"    if o.k{n}:\n        return\n" for n in range(70))


@pytest.mark.parametrize(
    ("code", "evaluations", "reasons"),
    [
        ("Ridge().fit(a, c).score(b, d)", 1, []),
        ("acme.Booster().fit(a, c).predict(b)", 1, []),
        ("Ridge().fit(X, y)", 0, []),
        ("acme.Booster().fit(a, c)", 0, ["unknown-library"]),
        ("acme.train(a, c)", 0, ["unknown-library"]),
        ("acme.compare(a, b)", 0, ["unknown-library"]),
        ("acme.judge(Ridge().fit(a, c), b, d)", 0, ["lost-model"]),
        ("Ridge().fit(a, c).predict(acme.rows())", 0, ["lost-rows"]),
        ("e, f = X.dropna(), X[X.a == 1]\nRidge().fit(e, y).score(f, y)", 0, ["lost-rows"]),
        ("Ridge().fit(a, c).score(*train_test_split(X, y)[1::2])", 0, ["lost-rows"]),
        ("r2_score(y, acme.answers())", 0, ["lost-model"]),
        ("acme.loss().backward()", 0, ["lost-model"]),
        (
            "e, f = train_test_split(acme.Whitener().fit_transform(X))\nRidge().fit(e, c).predict(f)",
            1,
            ["unknown-library"],
        ),
        (
            "e, f = train_test_split(acme.harmonise(X))\nRidge().fit(e, c).predict(f)",
            1,
            ["unknown-library"],
        ),
        ("Ridge().fit(acme.encode(a), c).score(acme.encode(b), d)", 1, []),
        (
            "means = X.rolling(9).mean()\nacme.store(means)\n"
            "e, f, g, h = train_test_split(acme.rows(), acme.labels())\nRidge().fit(e, g).score(f, h)",
            1,
            ["lost-rows"],
        ),
        (
            "e, f = acme.rows(), acme.labels()\ne = e - e.mean()\ntest = e[acme.pick()]\n"
            "train = e[acme.pick()]\nRidge().fit(train, f).predict(test)",
            1,
            ["lost-rows"],
        ),
        (f"{DEEP}    Ridge().fit(X, y).score(b, d)\nmain(acme.options())", 0, ["limit"]),
    ],
)
def test_what_is_checked(code, evaluations, reasons):
    report = leaklint.lint_text(HEAD + code, "/nowhere/project/a.py", leaklint.Options(isolated=True))
    assert not report.findings
    assert (len(report.evaluations), [each.reason for each in report.unchecked]) == (evaluations, reasons)


def test_a_model_whose_sides_overlap_is_a_finding_and_not_unchecked():
    code = "_, X_test, _, y_test = train_test_split(X, y)\nRidge().fit(a, c).score(X_test, y_test)"
    report = leaklint.lint_text(HEAD + code, "/nowhere/project/a.py", leaklint.Options(isolated=True))
    assert ([finding.code for finding in report.findings], report.unchecked) == (["LK202"], ())


@pytest.mark.parametrize("key", ["engine_id", "pump_id", "rig"])
def test_windows_of_each_entity_are_no_ordinary_rows(project, key):
    code = f"""{HEAD}pieces = []
for _, rows in df.groupby("{key}"):
    for at in range(0, len(rows), 50):
        pieces.append(rows[["a", "b"]].values[at : at + 40])
e, f = train_test_split(pieces)
Ridge().fit(e, c).predict(f)
"""
    project.write({"a.py": code, "leaklint.toml": 'group-columns = ["rig"]'})
    assert [finding["code"] for finding in project.report()["findings"]] == ["LK501"]


def test_a_best_score_that_was_not_followed_is_admitted():
    loop = """
net = torch.nn.Linear(2, 1)
optimiser = torch.optim.SGD(net.parameters())
best_acc = 0
for epoch in range(9):
    torch.nn.functional.mse_loss(net(a), c).backward()
    optimiser.step()
    best_acc = max(best_acc, acme.leaderboard())
r2_score(d, net(b))
"""
    report = leaklint.lint_text(HEAD + loop, "/nowhere/project/a.py", leaklint.Options(isolated=True))
    assert len(report.evaluations) == 1
    assert [(each.reason, each.place.line) for each in report.unchecked] == [("lost-rows", 15)]


def test_a_choice_by_rows_that_may_be_validation_rows_is_admitted():
    code = """
import acme
train_loader, val_loader, others = acme.loaders()
best = 0
for epoch in range(9):
    test_acc = acme.run(others[0])
    best = max(best, test_acc)
"""
    report = leaklint.lint_text(code, "/nowhere/project/a.py", leaklint.Options(isolated=True))
    assert not report.findings
    assert [each.reason for each in report.unchecked] == ["lost-rows"]
