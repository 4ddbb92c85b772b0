import pytest
from samples import CALLER, CLEAN, HELPER, IMPORTS, LEAKY, LOAD, SCALE, SEVERE, places


@pytest.mark.parametrize(
    "files",
    [
        {"leaklint.toml": 'version = 1\nignore = ["LK101"]'},
        {"pyproject.toml": '[tool.leaklint]\nignore = ["LK101"]'},
        {"leaklint.toml": '[tool.leaklint]\nignore = ["LK101"]'},
        {"leaklint.toml": 'ignore = ["LK101"]', "pyproject.toml": '[tool.leaklint]\nignore = ["LK102"]'},
        {"leaklint.toml": 'ignore = ["LK101"]', "sub/pyproject.toml": '[project]\nname = "leaklint-user"'},
        {"leaklint.toml": 'ignore = ["LK101"]', "sub/pyproject.toml": "[broken"},
        {"leaklint.toml": 'ignore = ["LK102"]', "sub/leaklint.toml": 'ignore = ["LK101"]'},
        {"leaklint.toml": '\ufeff# café\r\nignore = [\r\n\t"lk101 ",\r\n]\r\n'},
    ],
)
def test_the_nearest_settings_apply(project, files):
    project.write({"sub/a.py": LEAKY, "sub/b.py": SEVERE, **files})
    assert places(project.report()) == ["sub/b.py:8 LK102"]


def test_options_override_settings(project):
    project.write({"a.py": LEAKY, "leaklint.toml": 'ignore = ["LK101"]', "lax.toml": 'fail-on = "error"'})
    assert project.run().exit_code == 0
    for options in ("--isolated", "--select=LK1", "--extend-select=LK101"):
        assert project.run(options).exit_code == 1
    lax = project.run("--config", "lax.toml")
    assert (lax.exit_code, "LK101" in lax.stdout) == (0, True)
    assert project.run("--config", "lax.toml", "--fail-on", "warning").exit_code == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('selct = ["LK1"]', "unknown key `selct`; did you mean `select`?"),
        ('time_columns = ["day"]', "did you mean `time-columns`?"),
        ('select = ["LK110"]', "unknown rule `LK110`; did you mean `LK"),
        ('select = "LK1"', "`select` must be a list of strings"),
        ("select = []", "`select` names no rule"),
        ('fail-on = "fatal"', "`fail-on` must be"),
        ("version = 2", "newer leaklint"),
        ('[per-file-ignores]\n"a.py" = ["nope"]', "unknown rule `nope`"),
        ('source-roots = ["lib"]', "`lib`, which is not a folder"),
        ('[[catalog]]\nnames = ["a.b"]\ndoes = "splitt"', "did you mean `split`?"),
        ("select = [", "not valid TOML"),
        ('select = ["LK1"]'.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_wrong_settings_name_the_file_and_the_cause(project, settings, message):
    project.write({"a.py": CLEAN, "leaklint.toml": settings})
    result = project.run()
    assert result.exit_code == 2
    assert result.stderr.startswith("error: leaklint.toml: ")
    assert message in result.stderr


@pytest.mark.parametrize("pattern", ["demos/*", "demos", "./demos/", "demos\\*.py", "a.py", "**/a.py"])
def test_per_file_ignores(project, pattern):
    settings = f"[per-file-ignores]\n'{pattern}' = ['LK1']"
    project.write({"demos/a.py": LEAKY, "b.py": LEAKY, "leaklint.toml": settings})
    assert places(project.report()) == ["b.py:7 LK101"]


def test_per_file_ignores_cover_leaks_reached_from_that_file_only(project):
    settings = "[per-file-ignores]\n'demo.py' = ['LK101']"
    project.write({"demo.py": CALLER, "helper.py": HELPER, "leaklint.toml": settings})
    assert places(project.report()) == []
    project.write({"train.py": CALLER})
    assert places(project.report()) == ["helper.py:5 LK101"]


IN_HOUSE_SPLIT = """\
from acme.data import make_split
X_a, X_b, y_a, y_b = make_split(X, y)
print(LogisticRegression().fit(X_a, y_a).score(X_b, y_b))
"""
SUBMISSION = """\
train, new = pd.read_csv('train.csv'), pd.read_csv('test.csv')
y = train.pop('label')
scaler = StandardScaler().fit(pd.concat([train, new]))
model = LogisticRegression().fit(scaler.transform(train), y)
model.predict(scaler.transform(new))
"""
CATALOG = '[[catalog]]\nnames = ["acme.data.make_split"]\ndoes = "split"\nparams = ["*arrays"]'


@pytest.mark.parametrize(
    ("source", "settings", "without", "with_them"),
    [
        (CALLER, 'source-roots = ["vendor/lib"]', [], ["LK101"]),
        (CLEAN.replace(LOAD, LOAD + "X = X[['wk', 'a']]\n"), 'time-columns = ["wk"]', [], ["LK401"]),
        (CLEAN.replace(LOAD, LOAD + "X = X[['rig', 'a']]\n"), 'group-columns = ["rig"]', [], ["LK501"]),
        (IMPORTS + SUBMISSION, "unlabelled-held-out = false", ["LK101"], []),
        (IMPORTS + LOAD + SCALE + IN_HOUSE_SPLIT, CATALOG, [], ["LK101"]),
    ],
    ids=["source-roots", "time-columns", "group-columns", "unlabelled-held-out", "catalog"],
)
def test_settings_reach_the_analysis(project, source, settings, without, with_them):
    project.write({"train.py": source, "vendor/lib/helper.py": HELPER})
    assert [finding["code"] for finding in project.report("train.py")["findings"]] == without
    project.write({"leaklint.toml": settings})
    assert [finding["code"] for finding in project.report("train.py")["findings"]] == with_them
