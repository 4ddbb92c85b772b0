"""Stages that the tests put together."""

from samples import EVALUATE, IMPORTS, SCALE


def prepare(target="'features.csv'", step=SCALE, head=""):
    """Scales all rows, and saves them."""
    load = "X = pd.read_csv('raw.csv')\ny = X.pop('label')\n"
    return f"{IMPORTS}{head}{load}{step}pd.DataFrame(X).assign(label=y).to_csv({target})\n"


def train(source="'features.csv'", head=""):
    """Loads rows, and only then splits them."""
    return f"{IMPORTS}{head}X = pd.read_csv({source})\ny = X.pop('label')\n{EVALUATE}"


def indented(code):
    return "".join(f"    {line}\n" for line in code.splitlines())


def found(project, *arguments):
    """Each finding as its file and code. Nothing may have been left out."""
    report = project.report(*arguments)
    assert report["problems"] == []
    return [f"{finding['path']} {finding['code']}" for finding in report["findings"]]


def problems(project, *arguments):
    return [f"{problem['path']}: {problem['message']}" for problem in project.report(*arguments)["problems"]]
