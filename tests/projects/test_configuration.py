import pytest
from pieces import found, indented, prepare, problems, train
from samples import EVALUATE, IMPORTS, LOAD, SCALE

LEAK = ["prepare.py LK101"]
ARGPARSE = "import argparse\nparser = argparse.ArgumentParser()\n"
YAML = "import yaml\nwith open('params.yaml') as file:\n    params = yaml.safe_load(file)\n"
BODY = indented(train("path"))
HYDRA = (
    "import hydra\n@hydra.main('conf', 'config')\ndef main(cfg):\n    path = cfg.data.path\n"
    + BODY
    + "main()"
)

READERS = {
    "argparse": train(
        "vars(parser.parse_args())['in_file']",
        ARGPARSE + "parser.add_argument('-i', '--in-file', default='features.csv')\n",
    ),
    "set_defaults": train(
        "parser.parse_known_args()[0].a",
        ARGPARSE + "parser.add_argument('--a')\nparser.set_defaults(a='features.csv')\n",
    ),
    "click": "import click\n@click.command()\n"
    + f"@click.option('--path', default='features.csv')\ndef main(path):\n{BODY}main()",
    "click group": "import click\n@click.group()\ndef cli(): pass\n@cli.command()\n"
    + f"@click.argument('path', default='features.csv')\ndef fit(path):\n{BODY}cli()",
    "typer": "import typer\napp = typer.Typer()\n@app.command()\n"
    + f"def main(path: str = typer.Option('features.csv')):\n{BODY}app()",
    "abseil": "from absl import app, flags\nflags.DEFINE_string('p', 'features.csv', '')\n"
    + train("flags.FLAGS.p"),
    "environment": train("os.environ.get('TABLE', 'features.csv')", "import os\n"),
    "dataclass": train(
        "Settings().path",
        "from dataclasses import *\n@dataclass\n"
        + "class Settings:\n    path: str = field(default='features.csv')\n",
    ),
    "yaml": train("params['train']['path']", YAML),
    "required option": train(
        "yaml.safe_load(open(parser.parse_args().config))['train']['path']",
        ARGPARSE + "import yaml\nparser.add_argument('--config')\n",
    ),
    "json": train(
        "json.loads(Path('params.json').read_text())['path']", "import json\nfrom pathlib import Path\n"
    ),
    "toml": train("tomllib.load(open('params.toml', 'rb'))['path']", "import tomllib\n"),
    "setattr": train(
        "Settings().path",
        YAML + "class Settings:\n    def __init__(self):\n        self.__dict__.update(params['train'])\n",
    ),
    "hydra": HYDRA,
}
FILES = {
    "params.yaml": "base: &base {path: features.csv}\ntrain: {<<: *base, scale: false}\n",
    "params.json": '{"path": "features.csv"}',
    "params.toml": 'path = "features.csv"',
    "conf/config.yaml": "defaults: [{data: prepared}, _self_]\nname: features\n",
    "conf/data/prepared.yaml": "path: ${name}.csv\n",
    "conf/data/raw.yaml": "path: raw.csv\n",
}


@pytest.mark.parametrize("reader", READERS)
def test_a_path_comes_from_configuration(project, reader):
    project.write({"prepare.py": prepare(), "train.py": READERS[reader], **FILES})
    assert found(project) == found(project, "prepare.py") == LEAK


def test_a_change_to_configuration_is_noticed_through_the_cache(project):
    project.write({"prepare.py": prepare(), "train.py": READERS["yaml"], **FILES})
    assert found(project) == LEAK
    project.write({"params.yaml": "train: {path: other.csv}"})
    assert found(project) == []


@pytest.mark.parametrize(
    ("head", "test"),
    [
        (ARGPARSE + "parser.add_argument('--scale', action='store_true')\n", "parser.parse_args().scale"),
        (
            ARGPARSE + "parser.add_argument('--mode', default='raw')\n",
            "parser.parse_args().mode.lower() == 'z'",
        ),
        (ARGPARSE + "parser.add_argument('--n', default=1)\n", "parser.parse_args().n in (2, 3)"),
        (YAML, "params['train']['scale']"),
        (YAML, "params['train'].get('absent', False)"),
    ],
)
def test_an_option_leaves_both_branches_open(project, head, test):
    project.write({"a.py": f"{head}{IMPORTS}{LOAD}if {test}:\n    {SCALE}{EVALUATE}", **FILES})
    assert found(project) == ["a.py LK101"]


def test_the_branches_of_one_option_do_not_mix(project):
    head = (
        ARGPARSE
        + "parser.add_argument('--mode', default='fit')\nargs = parser.parse_args()\n"
        + IMPORTS
        + LOAD
    )
    project.write(
        {"a.py": f"{head}if args.mode == 'plot':\n    {SCALE}if args.mode == 'fit':\n{indented(EVALUATE)}"}
    )
    assert found(project) == []


@pytest.mark.parametrize(
    ("reader", "stage", "findings"),
    [
        ("argparse", "cmd: python train.py --in-file=other.csv", []),
        ("argparse", "cmd: python -m train -i ${train.path}", LEAK),
        ("click", "{foreach: [a, features], do: {cmd: 'python train.py --path ${item}.csv'}}", LEAK),
        ("hydra", "cmd: python train.py data=raw", []),
        ("hydra", "cmd: python train.py data=raw data.path=features.csv", LEAK),
    ],
)
def test_dvc_gives_the_command_line(project, reader, stage, findings):
    project.write({"prepare.py": prepare(), "train.py": READERS[reader], **FILES})
    project.write({"dvc.yaml": f"stages:\n  train:\n    {stage}\n"})
    assert found(project) == findings


BOMB = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "more than 10,000 values"),
        ("a: &a [*a]", "malformed"),
        ("a: [", "malformed"),
        ("#" * 100_001, "at most"),
    ],
    ids=["aliases", "circle", "syntax", "size"],
)
def test_bad_yaml_is_a_problem(project, text, cause):
    project.write({"train.py": READERS["yaml"], "params.yaml": text})
    [problem] = problems(project)
    assert problem.startswith("params.yaml: ")
    assert cause in problem or "more than" in problem


def test_a_yaml_tag_builds_nothing(project):
    project.write(
        {"train.py": READERS["yaml"], "params.yaml": "train: !!python/object/apply:os.mkdir [made]"}
    )
    assert found(project) == []
    assert not (project.root / "made").exists()


def test_references_in_a_circle_are_unknown(project):
    project.write(
        {
            "train.py": HYDRA,
            "conf/config.yaml": "defaults: [config]\ndata: {path: '${data.path}${data.path}'}",
        }
    )
    assert found(project) == []


def test_nothing_is_read_outside_the_project(project):
    files = {"prepare.py": prepare(), "train.py": READERS["yaml"].replace("params.yaml", "../params.yaml")}
    project.write({f"inner/{name}": text for name, text in files.items()} | FILES)
    assert found(project) == ["inner/prepare.py LK101"]
    project.write({"inner/leaklint.toml": ""})
    assert found(project) == []
