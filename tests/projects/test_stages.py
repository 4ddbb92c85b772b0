import pytest
from pieces import found, prepare, problems, train
from samples import EVALUATE, IMPORTS, LEAKY, LOAD, SCALE, notebook

LEAK = ["prepare.py LK101"]


@pytest.mark.parametrize(
    ("save", "load"),
    [
        ("pd.DataFrame(X).to_parquet('a.parquet')", "X = pd.read_parquet('./a.parquet')"),
        ("pd.DataFrame(X).to_feather(Path('d') / 'a.feather')", "X = pd.read_feather('d/a.feather')"),
        ("pd.DataFrame(X).to_hdf('a.h5', key='x')", "X = pd.read_hdf('a.h5', 'x')"),
        ("np.save('a', X)", "X = np.load('a.npy')"),
        ("np.savez('a.npz', X)", "X = np.load('a.npz')['arr_0']"),
        ("pickle.dump((X, y), open('a.pkl', 'wb'))", "X, y = pickle.load(Path('a.pkl').open('rb'))"),
        ("joblib.dump({'x': X}, '{}.gz'.format('a'))", "X = joblib.load('a.gz')['x']"),
        (
            "torch.save(X, os.environ['DATA_DIR'] + '/a.pt')",
            "X = torch.load(f'{os.getenv(\"DATA_DIR\")}/a.pt')",
        ),
        ("h5py.File('a.h5', 'w').create_dataset('x', data=X)", "X = h5py.File('a.h5')['x'][:]"),
    ],
)
def test_rows_carry_what_was_learned_through_a_file(project, save, load):
    head = IMPORTS + "import os, pickle, h5py, joblib, torch, numpy as np\nfrom pathlib import Path\n" + LOAD
    project.write({"prepare.py": f"{head}{SCALE}{save}\n", "train.py": f"{head}{load}\n{EVALUATE}"})
    assert found(project) == found(project, "prepare.py") == found(project, "train.py") == LEAK


def test_the_trace_crosses_the_files(project):
    project.write({"prepare.py": prepare(), "train.ipynb": notebook(train())})
    [finding] = project.report()["findings"]
    assert (finding["path"], {step["path"] for step in finding["trace"]}) == ("prepare.py", {"train.ipynb"})


def test_a_saved_transformer_keeps_what_it_learned(project):
    head = f"import joblib\n{IMPORTS}{LOAD}"
    project.write({"prepare.py": head + "joblib.dump(StandardScaler().fit(X), 'scaler.pkl')"})
    project.write({"train.py": f"{head}X = joblib.load('scaler.pkl').transform(X)\n{EVALUATE}"})
    assert found(project) == LEAK


@pytest.mark.parametrize(
    ("save", "load"),
    [
        ("joblib.dump(model, 'm.pkl')", "joblib.load('m.pkl')"),
        ("mlflow.sklearn.log_model(model, 'm')", "mlflow.sklearn.load_model(f'runs:/{input()}/m')"),
        (
            "mlflow.sklearn.log_model(model, registered_model_name='m')",
            "mlflow.pyfunc.load_model('models:/m/2')",
        ),
    ],
)
@pytest.mark.parametrize(("scored", "findings"), [("test.csv", []), ("rows.csv", ["train.py LK203"])])
def test_a_later_stage_may_do_the_scoring(project, save, load, scored, findings):
    head = f"import joblib, mlflow\n{IMPORTS}{LOAD}"
    project.write(
        {"train.py": f"{head}model = LogisticRegression().fit(X, y)\nprint(model.score(X, y))\n{save}"}
    )
    assert found(project) == ["train.py LK203"]
    project.write({"score.py": f"{head.replace('rows.csv', scored)}print({load}.score(X, y))"})
    assert found(project) == found(project, "train.py") == findings


@pytest.mark.parametrize(
    ("writer", "written", "reader", "read", "is_linked"),
    [
        ("src/data/prepare.py", "data/f.csv", "src/models/train.py", "data/f.csv", True),
        ("prepare.py", "data/f.csv", "notebooks/train.py", "../data/f.csv", True),
        ("src/prepare.py", "f.csv", "train.py", "f.csv", True),
        ("old/one/prepare.py", "f.csv", "train.py", "f.csv", False),
        ("one/prepare.py", "f.csv", "two/train.py", "f.csv", False),
        ("prepare.py", "plots/f.csv", "train.py", "data/f.csv", False),
    ],
)
def test_which_paths_are_one_file(project, writer, written, reader, read, is_linked):
    project.write({writer: prepare(repr(written)), reader: train(repr(read)), "leaklint.toml": ""})
    assert found(project) == found(project, reader) == [f"{writer} LK101"] * is_linked


def test_a_folder_beside_the_script_is_the_one_that_is_meant(project):
    project.write({"one/prepare.py": prepare("'data/f.csv'"), "two/train.py": train("'data/f.csv'")})
    project.write({"two/data/f.csv": "a,label\n"})
    assert found(project) == []


def test_each_writer_is_a_possibility_up_to_a_limit(project):
    project.write({"a.py": prepare(step=""), "prepare.py": prepare(), "train.py": train()})
    assert found(project) == LEAK
    project.write(dict.fromkeys(["b.py", "c.py"], prepare(step="")))
    assert "the programs that lead to `features.csv` are too many" in problems(project)[0]


def test_programs_do_not_feed_themselves(project):
    project.write(
        {"a.py": train() + "pd.DataFrame(StandardScaler().fit_transform(X)).to_csv('features.csv')"}
    )
    project.write({"b.py": "import pandas\npandas.read_csv('b.csv').to_csv('c.csv')"})
    project.write({"c.py": "import pandas\npandas.read_csv('c.csv').to_csv('b.csv')"})
    assert found(project) == []


def test_a_chain_is_found_from_its_first_stage_and_the_cache_follows_changes(project):
    project.write({"settings.py": "FIRST = 'first.csv'", "train.py": train(), "leaklint.toml": ""})
    project.write(
        {"middle.py": "import pandas, settings\npandas.read_csv(settings.FIRST).to_csv('features.csv')"}
    )
    for step, findings in (("", []), (SCALE, LEAK), ("", [])):
        project.write({"prepare.py": prepare("FIRST", step, head="from settings import FIRST\n")})
        assert found(project, "prepare.py") == found(project, "train.py") == found(project) == findings


def test_a_new_writer_is_noticed_through_the_cache(project):
    project.write({"train.py": train()})
    assert found(project, "train.py") == []
    project.write({"prepare.py": prepare()})
    assert found(project, "train.py") == LEAK


def test_a_script_and_its_notebook_give_one_finding(project):
    project.write({"study.py": "# %%\n" + LEAKY, "study.ipynb": notebook(LEAKY)})
    assert found(project) == ["study.ipynb LK101"]
    assert found(project, "study.py") == ["study.py LK101"]


def test_a_comment_in_both_of_a_pair_is_needed_in_both(project):
    silenced = LEAKY.replace("transform(X)", "transform(X)  # leaklint: ignore[LK101] known")
    project.write({"study.py": silenced, "study.ipynb": notebook(silenced)})
    assert found(project) == []


def test_a_stage_alone_reports_the_leak_that_it_causes_in_the_next(project):
    project.write({"train.py": train(), "prepare.py": prepare(step="X['copy'] = y\n")})
    assert found(project, "prepare.py") == found(project) != []


def test_a_stage_whose_rows_were_lost_hides_no_later_leak(project):
    first = "import pandas\npandas.read_csv('b.csv').T.to_csv('raw.csv')"
    project.write({"first.py": first, "prepare.py": prepare()})
    project.write({"train.py": train()})
    assert found(project) == LEAK


def test_a_path_that_no_system_could_open_is_harmless(project):
    project.write({"prepare.py": prepare(r"'\ud800.csv'"), "train.py": train(r"'a\0/b.csv'")})
    assert found(project, "prepare.py") == found(project, "train.py") == []


def split_twice(project, first, second):
    """Both programs split the same raw file for themselves."""
    head = f"import joblib, numpy as np\n{IMPORTS}X = pd.read_csv('rows.csv')\n"
    fit = "joblib.dump(LogisticRegression().fit(train[['a']], train['y']), 'm.pkl')"
    score = "print(joblib.load('m.pkl').score(test[['a']], test['y']))"
    project.write({"train.py": f"{head}{first}\n{fit}", "score.py": f"{head}{second}\n{score}"})
    return found(project)


SEEDED = "train, test = train_test_split(X, random_state=1)"


@pytest.mark.parametrize(
    "split",
    [
        SEEDED,
        "X = X.dropna()\nX = X[X.a > X.b].drop_duplicates()\n" + SEEDED,
        "np.random.seed(0)\ntrain, test = train_test_split(X)",
        "train = X.sample(frac=0.8, random_state=1)\ntest = X.drop(train.index)",
        "cut = int(input())\ntrain, test = X[:cut], X[cut:]",
        "train, test = train_test_split(X, random_state=1, test_size=float(input()))",
        "train, test = train_test_split(X, random_state=int(input()))",
    ],
)
def test_a_split_that_a_later_stage_repeats_is_no_overlap(project, split):
    assert split_twice(project, split, split) == []


def test_a_later_stage_that_splits_with_another_seed_overlaps(project):
    assert split_twice(project, SEEDED, SEEDED.replace("=1", "=2")) == ["train.py LK202"]


def test_a_model_goes_with_the_test_rows_that_its_own_program_saved(project):
    fit = f"import joblib\n{IMPORTS}{LOAD}{EVALUATE}joblib.dump(model, 'm.pkl')\n"
    project.write(
        {
            "a.py": fit + "joblib.dump((X_test, y_test), 'test.pkl')",
            "b.py": fit.replace(EVALUATE, "model = LogisticRegression().fit(X, y)\n"),
        }
    )
    project.write({"score.py": "import joblib\nprint(joblib.load('m.pkl').score(*joblib.load('test.pkl')))"})
    assert found(project) == []


@pytest.mark.parametrize(
    ("saving", "loading"),
    [
        (
            "with open('d.pkl', 'wb') as file:\n    pickle.dump(X, file)\n    pickle.dump(y, file)",
            "with open('d.pkl', 'rb') as file:\n    X = pickle.load(file)\n    y = pickle.load(file)",
        ),
        ("pickle.dump((X, y), open('d.pkl', 'wb'))", "X, y = pickle.loads(Path('d.pkl').read_bytes())"),
        (
            "if input():\n    pickle.dump((X, y), open('out' + os.sep + 'd.pkl', 'wb'))\n    exit()",
            "X, y = pickle.load(open('out/d.pkl', 'rb'))",
        ),
        (
            "pq.write_table(pa.Table.from_pandas(pd.DataFrame(X).assign(label=y)), 'd.parquet')",
            "X = pq.read_table('d.parquet').to_pandas()\ny = X.pop('label')",
        ),
    ],
)
def test_other_ways_to_hand_rows_on(project, saving, loading):
    head = f"{IMPORTS}import os, pickle, pyarrow as pa, pyarrow.parquet as pq\nfrom pathlib import Path\n"
    project.write(
        {"prepare.py": f"{head}{LOAD}{SCALE}{saving}\n", "train.py": f"{head}{loading}\n{EVALUATE}"}
    )
    assert found(project) == ["prepare.py LK101"]
