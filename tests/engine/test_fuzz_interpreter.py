"""Any program that parses is analysed to its end, however little sense it makes."""

from cases import lint
from hypothesis import given, settings
from hypothesis import strategies as st

from leaklint.catalog.lookup import headers, library_entries

LIBRARIES = sorted(headers())
FUNCTIONS = sorted(
    f"{package}.{name}"
    for library in LIBRARIES
    for package in headers()[library].get("packages", [])[:1]
    for name in library_entries(library).functions
    if "*" not in name
)
METHODS = sorted(
    {name for library in LIBRARIES for _, name in library_entries(library).methods if name != "*"}
)
KEYWORDS = [
    "axis",
    "cv",
    "inplace",
    "columns",
    "y",
    "eval_set",
    "groups",
    "key",
    "frac",
    "callbacks",
    "test_size",
]
NAMES = [
    "df",
    "X",
    "y",
    "X_train",
    "X_test",
    "model",
    "scaler",
    "folds",
    "scores",
    "unknown",
    "helper",
    "thing",
]
PRELUDE = f"""
import {", ".join(sorted({name.split(".")[0] for name in FUNCTIONS}))}
df = pandas.read_csv("a.csv")
X, y = df.drop(columns="y"), df["y"]
X_train, X_test = sklearn.train_test_split(X)
model, scaler, folds = sklearn.SVC().fit(X_train, y), sklearn.StandardScaler(), sklearn.KFold()
scores = [model.score(X_test, y)]
def helper(a=X, *b, **c): return a
class Thing(sklearn.SVC):
    def __getitem__(self, i): return X[i], y[i]
thing = Thing()
"""
ATOMS = [
    *NAMES,
    *NAMES,
    "0",
    "1",
    "-1",
    "0.5",
    "1e999",
    "'y'",
    "''",
    "None",
    "True",
    "...",
    "[]",
    "{}",
    "b'x'",
]
FORMS = [
    "({0} + {1})", "({0} - {1})", "({0} / {1})", "({0} * {1})", "({0} % {1})", "({0} & {1})", "({0} < {1})",
    "({0} == {1})", "({0} in {1})", "({0} or {1})", "(~{0})", "(-{0})", "({0})[{1}]", "({0})[{1}:{2}]",
    "({0}).iloc[{1}, {2}]", "({0}).loc[{1}]", "[{0}, {1}]", "[*{0}, {1}]", "{{{0}: {1}}}",
    "({0} if {1} else {2})", "[{0} for X in {1} if {2}]", "(lambda X: {0})", "({0})({1})",
    "helper(*{0}, **{1})",
]  # fmt: skip
STATEMENTS = [
    "{name} = {0}", "{name} = {0}", "{name}, y = {0}", "{name}, *y = {0}", "{name}[{0}] = {1}",
    "{name} += {0}", "{name}.loc[{0}, {1}] = {2}", "{name}.columns = {0}", "del {name}[{0}]",
    "for {name} in {0}:\n    X = {1}", "if {0}:\n    {name} = {1}\nelse:\n    {name} = {2}",
    "while {0}:\n    if {1}: break", "model.fit({0}, {1})",
    "try:\n    {name} = {0}\nexcept E:\n    {name} = {1}", "def uncalled({name}):\n    return {0}",
]  # fmt: skip


def expression(random, depth):
    if not depth or random.random() < 0.25:
        return random.choice(ATOMS)
    parts = [expression(random, depth - 1) for _ in range(3)]
    arguments = parts[1 : random.randint(1, 3)] + [f"{random.choice(KEYWORDS)}={parts[2]}"] * random.randint(
        0, 1
    )
    method = f"({parts[0]}).{random.choice(METHODS)}"
    call = f"{random.choice(FUNCTIONS)}({', '.join(parts[:1] * random.randint(0, 1) + arguments)})"
    return random.choice(
        [random.choice(FORMS).format(*parts), f"{method}({', '.join(arguments)})", method, call]
    )


def program(random):
    statements = (
        random.choice(STATEMENTS).format(
            *(expression(random, 2) for _ in range(3)), name=random.choice(NAMES)
        )
        for _ in range(12)
    )
    return PRELUDE + "\n".join(statements) + "\nmodel.score(X_test, y)\n"


@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_generated_programs_raise_no_problem(random):
    code = program(random)
    assert all(finding.place.line <= code.count("\n") for finding in lint({"a.py": code}, select=["ALL"]))
