"""Rows keep what they learned, and no more, however Python hands them on."""

from textwrap import dedent

import pytest
from samples import EVALUATE, IMPORTS, LOAD

from leaklint import Options, lint_text

START = f"""\
{IMPORTS}
import concurrent.futures, copy, dataclasses, enum, functools, multiprocessing, sys, threading, typing
{LOAD}
def scaled(rows):
    return StandardScaler().fit_transform(rows)
@dataclasses.dataclass
class Data:
    rows: object
"""

LEAKY = {
    "with": """
        class Scaled:
            def __enter__(self):
                return scaled(X)
        with Scaled() as X:
            pass""",
    "fallback attribute": """
        class Bag:
            def __init__(self, **held):
                self._held = held
            def __getattr__(self, name):
                return self._held[name]
        X = Bag(rows=scaled(X)).rows""",
    "setter": """
        class Holder:
            @property
            def rows(self):
                return self._rows
            @rows.setter
            def rows(self, given):
                self._rows = scaled(given)
        holder = Holder()
        holder.rows = X
        X = holder.rows""",
    "own items": """
        class Shelf:
            def __setitem__(self, name, rows):
                setattr(self, name, rows)
        shelf = Shelf()
        shelf['rows'] = scaled(X)
        X = shelf.rows""",
    "zipped dictionary": "X = dict(zip(['raw', 'scaled'], [X, scaled(X)]))['scaled']",
    "diamond": """
        class Base:
            def prepare(self, rows):
                return rows
        class Logged(Base): pass
        class Scaled(Base):
            def prepare(self, rows):
                return scaled(rows)
        class Both(Logged, Scaled): pass
        X = Both().prepare(X)""",
    "super of a class": """
        class Base:
            @classmethod
            def prepare(cls):
                return scaled(X)
        class Own(Base):
            @classmethod
            def prepare(cls):
                return super().prepare()
        X = Own.prepare()""",
    "own class": "X = Data(X).__class__(scaled(X)).rows",
    "replace": "X = dataclasses.replace(Data(X), rows=scaled(X)).rows",
    "asdict": "X = dataclasses.asdict(Data(scaled(X)))['rows']",
    "typed dictionary": """
        class Batch(typing.TypedDict):
            rows: object
        X = Batch(rows=scaled(X))['rows']""",
    "named tuple": """
        class Pair(typing.NamedTuple):
            rows: object
            labels: object
        X = (lambda rows, labels: rows)(*Pair(X, y)._replace(rows=scaled(X)))""",
    "globals": "X = globals()['scaled'](X)",
    "reduce": "X = functools.reduce(lambda rows, step: step(rows), [pd.DataFrame, scaled], X)",
    "executor": """
        with concurrent.futures.ThreadPoolExecutor() as pool:
            X = pool.submit(scaled, X).result()""",
    "pool": "[X] = multiprocessing.Pool().starmap(scaled, [(X,)])",
    "thread": """
        results = {}
        threading.Thread(target=lambda rows: results.update(rows=scaled(rows)), args=(X,)).start()
        X = results['rows']""",
    "debugging stop": "if __name__ == '__main__':\n    exit()\n    X = scaled(X)",
}

CLEAN = {
    "exit": "if len(sys.argv) > 1:\n    X = scaled(X)\n    sys.exit()",
    "assert False": "if input():\n    X = scaled(X)\n    assert False",
    "isinstance": "scaler = None\nif isinstance(scaler, str):\n    X = scaled(X)",
    "copy": "raw = Data(X)\ncopy.copy(raw).rows = scaled(X)\nX = raw.rows",
    "deep copy": "other = copy.deepcopy(Data(X)).rows\nother['a'] = other['a'] - other['a'].mean()",
    "list of columns": "some = X[['a', 'b']]\nsome['a'] = some['a'] / some['a'].max()",
    "reindexed": "X['rank'] = X['a'].rank()\nX = X.reindex(columns=['a', 'b'])",
    "blanked target": "X = pd.read_csv('all.csv')\ny = X['label'].copy()\nX['label'] = 0",
    "reversed": "X = list(reversed([scaled(X), X]))[0]",
    "sorted": "X = {'a': X, 'b': scaled(X)}[sorted(['b', 'a'])[0]]",
    "cleared": "kept = [scaled(X)]\nkept.clear()\nkept.append(X)\nX = kept[0]",
    "next": "versions = iter([scaled(X), X])\nnext(versions)\nX = next(versions)",
    "match": "match 'raw':\n    case 'scaled' | 'both':\n        X = scaled(X)",
    "enumeration": """
        class Mode(enum.Enum):
            RAW = enum.auto()
            SCALED = 'scaled'
        if Mode.RAW is Mode.SCALED or Mode('scaled').value == 'raw':
            X = scaled(X)""",
}

SIDES = """
X_train, X_test, y_train, y_test = train_test_split(X, y)
scaler = StandardScaler()
def prepare(rows):
    {}
print(LogisticRegression().fit(prepare(X_train), y_train).score(prepare(X_test), y_test))
"""


def codes(program):
    report = lint_text(START + dedent(program) + "\n", "/nowhere/study.py", Options(isolated=True))
    assert report.evaluations
    assert not report.problems
    return [finding.code for finding in report.findings]


@pytest.mark.parametrize("name", LEAKY)
def test_scaled_rows_are_followed(name):
    assert codes(f"{dedent(LEAKY[name])}\n{EVALUATE}") == ["LK101"]


@pytest.mark.parametrize("name", CLEAN)
def test_scaled_rows_that_cannot_reach_the_model_are_no_leak(name):
    assert codes(f"{dedent(CLEAN[name])}\n{EVALUATE}") == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "try: return scaler.transform(rows)\n    except ValueError: return scaler.fit_transform(rows)",
            [],
        ),
        ("if not is_ready(scaler): scaler.fit(rows)\n    return scaler.transform(rows)", []),
        ("return scaler.fit_transform(rows) if wanted() else rows", ["LK104"]),
    ],
)
def test_a_helper_may_fit_only_the_first_time(body, expected):
    assert codes(SIDES.format(body)) == expected


def test_a_cached_split_is_one_split():
    program = """
        @functools.cache
        def parts():
            return train_test_split(scaled(X), y)
        LogisticRegression().fit(parts()[0], parts()[2]).score(parts()[1], parts()[3])"""
    assert codes(program) == ["LK101"]


def test_an_object_may_give_folds():
    program = """
        from sklearn.model_selection import KFold
        class Folds:
            def __iter__(self):
                for train, test in KFold().split(X):
                    yield X[train], X[test], y[train], y[test]
        X = scaled(X)
        for X_train, X_test, y_train, y_test in Folds():
            LogisticRegression().fit(X_train, y_train).score(X_test, y_test)"""
    assert codes(program) == ["LK101"]
