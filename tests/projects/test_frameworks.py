"""Each framework hands the scaled rows to the function that splits them, which is defined first."""

import pytest
from pieces import found, indented
from samples import EVALUATE, IMPORTS, LOAD, SCALE, notebook

SCALED = indented(LOAD + SCALE)
JUDGED = indented(EVALUATE)
METHODS = indented(f"""\
def join(self, inputs):
    self.merge_artifacts(inputs)
    X, y = inputs.scale.X, self.y
{JUDGED}    self.next(self.end)
def start(self):
{indented(LOAD)}    self.rows, self.y = X, y
    self.next(self.scale, self.other)
def scale(self):
    self.X = StandardScaler().fit_transform(self.rows)
    self.next(self.join)
def other(self):
    self.X = self.rows
    self.next(self.join)
def end(self):
    pass
""")
PROGRAMS = {
    "marimo": f"""import marimo
app = marimo.App()
@app.cell(hide_code=True)
def _(X, y):
{JUDGED}    return
@app.cell
def _():
{SCALED}    return y, X
""",
    "dagster": f"""import dagster as dg
@dg.asset(ins={{"X": dg.AssetIn("features")}})
def quality(context, X, y):
{JUDGED}
@dg.multi_asset(outs={{"features": dg.AssetOut(), "y": dg.AssetOut()}})
def table():
{SCALED}    return X, y
""",
    "airflow": f"""from airflow.operators.python import PythonOperator
def judge(**context):
    X, y = context["ti"].xcom_pull(task_ids="scale"), context["ti"].xcom_pull(key="labels")
{JUDGED}
def scale(ti):
{SCALED}    ti.xcom_push("labels", y)
    return X
last = PythonOperator(task_id="judge", python_callable=judge)
last << [PythonOperator(task_id="scale", python_callable=scale)]
""",
    "prefect": f"""from prefect import flow, task
@task(retries=2)
def judge(table):
    X, y = table
{JUDGED}
@task
def scale():
{SCALED}    return X, y
@flow
def both():
    judge.with_options(name="a").submit(scale.submit()).result()
""",
    "metaflow": f"from metaflow import FlowSpec\nclass Flow(FlowSpec):\n{METHODS}Flow()\n",
    "kedro": f"""from kedro.pipeline import node, pipeline
def judge(X, y):
{JUDGED}
def scale():
{SCALED}    return {{"x": X, "y": y}}
def create_pipeline(**kwargs):
    judging = pipeline([node(judge, {{"X": "rows", "y": "labels"}}, None)])
    scaling = pipeline([node(scale, None, {{"x": "scaled", "y": "labels"}})])
    return pipeline(judging, namespace="a", inputs={{"rows": "scaled", "labels": "labels"}}) + scaling
""",
}


@pytest.mark.parametrize("framework", PROGRAMS)
def test_a_leak_crosses_the_wiring(project, framework):
    project.write({"a.py": IMPORTS + PROGRAMS[framework]})
    assert found(project) == ["a.py LK101"]
    project.write({"a.py": IMPORTS + PROGRAMS[framework].replace("StandardScaler().fit_transform", "")})
    assert found(project) == []
    assert len(project.report()["evaluations"]) == 1


def test_a_metaflow_branch_does_not_see_its_sibling(project):
    project.write({"a.py": IMPORTS + PROGRAMS["metaflow"].replace("inputs.scale", "inputs.other")})
    assert found(project) == []


def test_kedro_pipelines_meet_in_the_catalog(project):
    scale = f"""{IMPORTS}from kedro.pipeline import Pipeline, node
def scale(X, label):
    y = X.pop(label)
    return pd.DataFrame(StandardScaler().fit_transform(X)).assign(label=y)
def create_pipeline():
    return Pipeline([node(scale, ["raw", "params:model.label"], "table")])
"""
    catalog = "".join(
        f"{name}: {{type: pandas.CSVDataset, filepath: data/{name}.csv}}\n" for name in ("raw", "table")
    )
    study = f"{IMPORTS}{LOAD.replace('rows.csv', '../data/table.csv')}{EVALUATE}"
    project.write(
        {"src/scaling/pipeline.py": scale, "notebooks/study.ipynb": notebook(study), "pyproject.toml": ""}
    )
    project.write(
        {"conf/base/catalog.yml": catalog, "conf/base/parameters_scaling.yml": "model: {label: label}"}
    )
    assert found(project) == found(project, "notebooks") == ["src/scaling/pipeline.py LK101"]


def test_dagster_assets_meet_across_modules(project):
    head = f"{IMPORTS}from dagster import asset\n@asset\n"
    project.write({"scaling.py": f"{head}def table():\n{SCALED}    return X, y\n"})
    project.write({"judging.py": f"{head}def quality(table):\n    X, y = table\n{JUDGED}"})
    assert found(project) == found(project, "scaling.py") == ["scaling.py LK101"]
