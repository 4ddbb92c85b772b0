"""Each repair gives the expected text, and that text runs on the real libraries and no longer leaks."""

import re

import numpy as np
import pytest
from programs import PREDICT, PRELUDE, ROWS, changes_in, execute, findings, fixed, read_change, table
from samples import FIXTURES, REPOSITORY
from sklearn.model_selection import train_test_split

REPAIRED = ("LK101", "LK102", "LK103", "LK104", "LK201", "LK401", "LK402", "LK502")
AFTER_SPLIT = changes_in("after_split")
HELD_OUT = changes_in("held_out", PREDICT)
LABEL_CODES = changes_in("label_codes", PREDICT)
SELF_CHECKING = [*changes_in("other_splits"), *changes_in("folds")]
MANUAL = re.findall(r"```diff\n(.*?)```", (REPOSITORY / "docs/fixes.md").read_text(), flags=re.DOTALL)

pytestmark = pytest.mark.usefixtures("tables")


@pytest.fixture
def tables(project):
    table(0).to_csv("rows.csv", index=False)
    table(1).to_csv("test.csv", index=False)


def imports_and_rest(text):
    """Where an import goes among the others has tests of its own."""
    names = re.findall(r"^from (\S+) import (\([^)]*\)|.*)\n", text, flags=re.MULTILINE)
    imported = {(module, name.strip()) for module, listed in names for name in listed.strip("()").split(",")}
    return imported, re.sub(r"^from \S+ import (\([^)]*\)|.*)\n", "", text, flags=re.MULTILINE)


@pytest.mark.parametrize("change", [*AFTER_SPLIT, *HELD_OUT, *LABEL_CODES, *SELF_CHECKING])
def test_the_fix_is_the_expected_text(change):
    result = fixed(change.before)
    assert imports_and_rest(result)[1] == imports_and_rest(change.after)[1]
    assert imports_and_rest(result)[0] == imports_and_rest(change.after)[0]
    assert not [finding for finding in findings(result) if finding.code in REPAIRED]
    assert fixed(result) == result


@pytest.mark.parametrize("change", AFTER_SPLIT)
def test_the_model_no_longer_depends_on_held_out_rows(change):
    def weights_for_two_test_sets(program):
        rows = table(0)
        held_out = train_test_split(np.arange(ROWS), random_state=0)[1]
        for _ in range(2):
            rows.to_csv("rows.csv", index=False)
            yield execute(program)["model"].coef_
            rows.loc[held_out, ["a", "b", "c", "gaps"]] += 1000 * rows.loc[held_out, ["label"]].to_numpy() + 9
            rows.loc[held_out, "a"] = np.resize([500, -500], len(held_out))

    assert not np.array_equal(*weights_for_two_test_sets(change.before))
    assert np.array_equal(*weights_for_two_test_sets(fixed(change.before)))


@pytest.mark.parametrize("change", HELD_OUT)
def test_a_prediction_no_longer_depends_on_the_other_held_out_rows(change):
    def first_row_among_two_test_sets(program):
        rows = table(1)
        for _ in range(2):
            rows.to_csv("test.csv", index=False)
            yield execute(program)["predicted"][0]
            rows.loc[1:, ["a", "b", "gaps"]] += 50

    assert not np.array_equal(*first_row_among_two_test_sets(change.before))
    assert np.array_equal(*first_row_among_two_test_sets(fixed(change.before)))


@pytest.mark.parametrize("change", LABEL_CODES)
def test_a_category_gets_the_code_that_it_had_in_training(change):
    before, after = execute(change.before), execute(fixed(change.before))
    code_of = dict(zip(table(0)["text"], before["X_train"]["text"], strict=True))
    expected = [code_of.get(text, -1) for text in table(1)["text"]]
    assert min(expected) == -1 < max(expected)
    assert list(before["X_test"]["text"]) != expected
    assert list(after["X_test"]["text"]) == expected
    assert after["X_train"].equals(before["X_train"])


@pytest.mark.parametrize("change", SELF_CHECKING)
def test_the_fixed_program_passes_its_own_assertions(change):
    assert "assert " in change.before
    execute(fixed(change.before))


@pytest.mark.parametrize("change", changes_in("refused"))
def test_no_fix_is_offered_in_doubt(change):
    found = [finding for finding in findings(change.before) if finding.code in REPAIRED]
    assert found
    assert [finding.fix for finding in found] == [None] * len(found)
    assert all(finding.no_fix_reason for finding in found)


def printed(text, capsys):
    execute(text)
    return [
        [float(it) for it in re.findall(r"-?\d+\.?\d*", line)]
        for line in capsys.readouterr().out.splitlines()
    ]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("fixes/traps/*.py")), ids=lambda path: path.stem)
def test_a_program_with_a_trap_still_prints_about_the_same(path, capsys):
    before = path.read_text()
    for old, new in zip(printed(before, capsys), printed(fixed(before), capsys), strict=True):
        assert new == pytest.approx(old, rel=0.15, abs=0.15)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("fixes/wanted/*.py")), ids=lambda path: path.stem)
def test_a_common_leak_is_repaired_and_keeps_a_like_score(path, capsys):
    before = path.read_text()
    after = fixed(before)
    assert findings(before) and not findings(after)
    assert printed(after, capsys)[-1][0] == pytest.approx(printed(before, capsys)[-1][0], abs=0.2)


def test_selecting_on_noise_falls_to_chance():
    before = (FIXTURES / "fixes/noise.py").read_text()
    assert execute(before)["scores"].mean() > 0.75
    assert 0.4 < execute(fixed(before))["scores"].mean() < 0.6


def test_oversampling_noise_falls_to_chance():
    before = """\
import numpy as np
from imblearn.over_sampling import RandomOverSampler
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

X, y = np.random.default_rng(0).normal(size=(400, 5)), np.arange(400) % 8 == 0
X, y = RandomOverSampler(random_state=0).fit_resample(X, y)
score = cross_val_score(DecisionTreeClassifier(random_state=0), X, y, scoring="balanced_accuracy").mean()
"""
    assert execute(before)["score"] > 0.85
    assert 0.4 < execute(fixed(before))["score"] < 0.6


@pytest.mark.parametrize(
    ("imports", "expected"),
    [
        (
            "from sklearn.model_selection import cross_val_score\nfrom sklearn.svm import SVC\n",
            "import cross_val_score\nfrom sklearn.pipeline import make_pipeline\nfrom sklearn.svm",
        ),
        ("from sklearn.pipeline import Pipeline  # both\n", "import Pipeline, make_pipeline  # both\n"),
        ("from sklearn.pipeline import (\n    make_union,\n)\n", "(\n    make_pipeline,\n    make_union,\n)"),
        (
            "from sklearn.pipeline import make_pipeline as chain\n",
            "cross_val_score(chain(PCA(), SVC()), X, y)",
        ),
        ("import os\n", "import os\nfrom sklearn.pipeline import make_pipeline\nX, y"),
    ],
)
def test_an_import_joins_the_others(imports, expected):
    program = "X, y = load_iris(return_X_y=True)\nX = PCA().fit_transform(X)\ncross_val_score(SVC(), X, y)\n"
    assert expected in fixed(imports + program)


@pytest.mark.parametrize("diff", MANUAL, ids=range(len(MANUAL)))
def test_the_manual_shows_real_fixes(diff):
    before, after = read_change(diff)
    start = "import pandas as pd\nfrom sklearn.model_selection import train_test_split\n"
    start += 'df = pd.read_csv("rows.csv")\nX, y = df[["a", "b"]], df["label"]\n\n\n'
    assert imports_and_rest(fixed(start + before)) == imports_and_rest(start + after)


def test_a_tokenizer_learns_from_the_rows_that_keras_trains_on():
    program = """\
from keras.models import Sequential
from keras.preprocessing.text import Tokenizer
import pandas as pd
train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
tokenizer = Tokenizer()
tokenizer.fit_on_texts(list(train["text"]) + list(test["text"]))
Sequential().fit(tokenizer.texts_to_sequences(train["text"]), train["label"], validation_split=0.1)
"""
    result = fixed(program)
    assert "return table[:int(len(table) * (1 - 0.1))]" in result
    assert 'tokenizer.fit_on_texts(training_rows(list(train["text"])))' in result


def test_a_finding_that_is_both_an_error_and_a_warning_keeps_no_other_from_its_fix():
    program = """\
import pandas as pd
from sklearn.model_selection import cross_val_score, train_test_split
def encode(rows):
    return rows.assign(rate=rows.groupby("site")["label"].transform("sum"))[["rate"]]
df = pd.read_csv("rows.csv")
cross_val_score(SVC(), encode(df), df["label"])
train, test = train_test_split(pd.read_csv("other.csv"))
cross_val_score(SVC(), encode(train), train["label"])
SVC().fit(train[["a"]], train["label"]).score(test[["a"]], test["label"])
X, y = load_iris(return_X_y=True)
X = PCA().fit_transform(X)
cross_val_score(SVC(), X, y)
"""
    assert "make_pipeline(PCA(), SVC())" in fixed(program)


def test_repairs_far_apart_share_one_import():
    program = """\
import pandas as pd
df = pd.read_csv("rows.csv")
df["a"] = df["a"].fillna(df["a"].mean())
from sklearn.decomposition import PCA
df = df[df["c"] > 0]
df["b"] = df["b"].fillna(df["b"].mean())
from sklearn import model_selection
train, test = model_selection.train_test_split(df, random_state=0)
SVC().fit(train[["a", "b"]], train["label"]).score(test[["a", "b"]], test["label"])
"""
    result = fixed(program)
    assert not findings(result)
    assert result.count("import train_test_split") == 1


def test_refits_on_validation_and_test_rows_are_both_fixable():
    sides = "X_train, X_val, y_train, y_val = train_test_split(X_train, y_train)\nscaler = StandardScaler()\n"
    refits = "".join(f"X_{side} = scaler.fit_transform(X_{side})\n" for side in ("train", "val", "test"))
    scores = "model = SVC().fit(X_train, y_train)\nmodel.score(X_val, y_val), model.score(X_test, y_test)\n"
    before = f"{PRELUDE}X_train, X_test, y_train, y_test = train_test_split(X, y)\n{sides}{refits}{scores}"
    assert [bool(finding.fix) for finding in findings(before)] == [True, True]
    assert fixed(before).count("scaler.fit") == 1
