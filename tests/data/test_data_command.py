import gzip
import json
import subprocess
import sys
import zipfile
from importlib.resources import files

import jsonschema
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from made_tables import at_random, equipment, measurements, with_copies

import leaklint
from leaklint.cli.data import main
from leaklint.formats import FORMATS

ROLES = ("--target", "failed", "--time", "date")


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def report(*arguments):
    return json.loads(run(*arguments, "--format", "json").stdout)


def leaky_sides():
    frame = equipment(240).assign(date=pd.date_range("2024-01-01", periods=240))
    return with_copies(*at_random(frame.assign(fee=frame["flow"].where(frame["failed"] == 1))))


TRAIN, TEST = leaky_sides()
CSV = TEST.to_csv(index=False, lineterminator="\n")


@pytest.fixture
def leaky(project):
    project.write({"train.csv": TRAIN.to_csv(index=False), "test.csv": CSV})
    return project


def result_for(test, *options):
    document = report("train.csv", test, *ROLES, *options)
    return sorted(finding["message"] for finding in document["findings"]), document["summary"]


def test_a_clean_run_says_what_the_test_set_can_resolve(project):
    for name, side in zip(("train.csv", "test.csv"), at_random(measurements()), strict=True):
        side.to_csv(name, index=False)
    result = run("train.csv", "test.csv", "--target", "failed")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[-2:] == [
        "test.csv: note: 150 independent test rows can resolve a difference in score of about 0.082.",
        "Checked 2 files: found no leaks.",
    ]
    assert "With 20% of this table held out, 90 independent test rows" in run("train.csv").stdout


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_has_the_findings_and_the_summary_but_no_cell(leaky, name):
    result = run("train.csv", "test.csv", *ROLES, "--format", name)
    assert result.exit_code == 1
    for expected in ("LK701", "LK702", "LK703", "LK704", "independent test rows"):
        assert expected in result.output
    for hidden in ("P01", "Köln", "2024-", str(leaky.root)):
        assert hidden not in result.output


def test_the_json_follows_the_schema(leaky):
    document = report("train.csv", "test.csv", *ROLES)
    jsonschema.validate(document, json.loads((files("leaklint.formats") / "report.schema.json").read_text()))
    summary = document["summary"]
    assert summary["independent_test_rows"] == TEST["pump_id"].nunique()
    assert summary["resolvable_difference"] == pytest.approx(TEST["pump_id"].nunique() ** -0.5, rel=0.01)


def test_options_and_settings_choose_rules_and_columns(leaky):
    def codes(*options):
        return sorted(finding["code"] for finding in report("train.csv", "test.csv", *options)["findings"])

    assert codes() == ["LK701", "LK702"]
    assert codes("--extend-select", "LK705", "--ignore", "duplicate-rows") == ["LK702", "LK705"]
    leaky.write({"leaklint.toml": 'time-columns = ["week", "date"]\nfail-on = "never"'})
    assert (codes(), codes("--isolated")) == (["LK701", "LK702", "LK703"], ["LK701", "LK702"])
    assert run("train.csv", "test.csv").exit_code == 0


def test_the_api_gives_the_same_report(leaky):
    result = leaklint.audit_tables("train.csv", leaky.root / "test.csv", target="failed", time="date")
    assert sorted(finding.message for finding in result.findings) == result_for("test.csv")[0]


def dated(form):
    return TEST.assign(date=TEST["date"].dt.strftime(form))


def with_title(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["Pump readings"]]).to_excel(book, index=False, header=False)
        TEST.to_excel(book, index=False, startrow=2, startcol=1)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("test.csv", CSV)


HEADER, *LINES = CSV.splitlines()
GERMAN = dated("%d.%m.%Y").to_csv(index=False, sep=";", decimal=",")
SAVED = {
    "tabs.tsv": TEST.to_csv(index=False, sep="\t"),
    "german.csv": GERMAN,
    "separator-hint.csv": f"sep=;\n{GERMAN}",
    "bom-crlf.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "title.csv": f'"Pump readings,\nsecond half"{"," * 7}\n\nExported,2024-09-01\n{CSV}',
    "empty-rows.csv": "\n".join(["", HEADER, "," * 7, *LINES[:9], "", "," * 7, *LINES[9:], "," * 7]),
    "units-and-total.csv": "\n".join([HEADER, ",,bar,m3/s,h,,,$", *LINES, "Total,,9,9,9,9,,9", "Draft"]),
    "trailing-commas.csv": "\n".join([HEADER, *(f"{line}," for line in LINES)]),
    "padded.csv": CSV.replace(",", " , "),
    "indexed.csv": TEST.to_csv(),
    "other-names.csv": TEST.rename(columns={"pump_id": "Pump ID", "date": "DATE"}).to_csv(index=False),
    "placeholders.csv": TEST.to_csv(index=False, na_rep="?"),
    "thousands.csv": TEST.assign(pressure=TEST["pressure"].map("${:,.2f}".format)).to_csv(index=False),
    "decomposed.csv": CSV.replace("ü", "u\u0308"),
    "american.csv": dated("%m/%d/%y").to_csv(index=False),
    "british.csv": dated("%d/%m/%Y %H:%M").to_csv(index=False),
    "clock.csv": dated("%m/%d/%y %I:%M %p").to_csv(index=False),
    "oracle.csv": dated("%d-%b-%y").to_csv(index=False),
    "month-names.csv": dated("%B %d, %Y").to_csv(index=False),
    "windows.csv": CSV.encode("cp1252"),
    "excel-unicode.txt": TEST.to_csv(index=False, sep="\t").encode("utf-16"),
    "unmarked-utf16.csv": CSV.encode("utf-16-le"),
    "spaces.dat": TEST.to_csv(index=False, sep=" ", na_rep="NA"),
    "aligned.txt": TEST.assign(site=TEST["site"].map('"{}"'.format)).to_string(index=False),
    "commented.dat": "# " + TEST.to_csv(index=False, sep=" ", decimal=",", na_rep="NA"),
    "from-r.txt": TEST.to_csv(sep=" ", index_label=False, na_rep="NA"),
    "packed.CSV.GZ": gzip.compress(CSV.encode()),
    "packed.zip": zipped,
    "lines.jsonl": TEST.to_json(orient="records", lines=True, date_format="iso"),
    "columns.parquet": lambda path: TEST.set_index("pump_id").to_parquet(path),
    "sheet.xlsx": with_title,
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_result_however_it_was_saved(leaky, name):
    SAVED[name](name) if callable(SAVED[name]) else leaky.write({name: SAVED[name]})
    expected = result_for("test.csv")
    assert len(expected[0]) == 4
    assert result_for(name) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.csv", None, "no such file"),
        ("empty.csv", "\n", "it is empty"),
        ("header.csv", HEADER, "it has no rows"),
        ("picture.csv", bytes(range(256)), "it is not text"),
        ("bare.csv", "1.5,2.5,0\n3.5,1.5,1\n", "it was read as with --no-header"),
        ("ragged.csv", f"{CSV}{LINES[0]},1,2\n", "row 81 has more cells than the header has names"),
        ("open-quote.csv", f'{CSV}"P001,', "cannot read it (EOF inside string"),
        ("cut.csv.gz", gzip.compress(CSV.encode())[:-99], "cannot read it (Compressed file ended"),
        ("broken.jsonl", '{"date": 1}\n{"date": }', "line 2 is not valid JSON"),
        ("text.parquet", CSV, "cannot read it"),
        ("text.xlsx", CSV, "cannot read it"),
        ("frame.pkl", "", ".pkl files are not read"),
        ("undated.csv", CSV.replace("date", "when"), "it has no time column `date`"),
        ("typo.csv", f"{CSV}P001,Köln,1,1,1,1,soon,1\n", "`date` in row 81 is not a time"),
        ("serial.csv", TEST.assign(date=45000).to_csv(), "dates in one table and plain numbers in the other"),
        ("ambiguous.csv", "date,flow\n01/02/2024,1\n03/01/2024,2\n", "'%d/%m/%Y' or '%m/%d/%Y'"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_table_is_named_with_the_cause_and_the_other_is_still_checked(leaky, name, content, cause):
    leaky.write({} if content is None else {name: content})
    result = run("train.csv", name, *ROLES, "--format", "concise")
    (line,) = (line for line in result.stdout.splitlines() if "not-analysed" in line)
    assert (result.exit_code, line.startswith(f"{name}: "), "LK704" in result.stdout) == (2, True, True)
    assert cause in line


def test_options_settle_what_is_ambiguous(project):
    project.write(
        {"a.csv": "när,x\n01/02/2024,1\n".encode("cp1252"), "b.csv": "när,x\n02/01/2024,2".encode("cp1252")}
    )
    arguments = ("a.csv", "b.csv", "--encoding", "cp1252", "--time", "när")
    forms = ((), ("--time-format", "%d/%m/%Y"), ("--time-format", "%m/%d/%Y"), ("--time-format", "%Q"))
    assert [run(*arguments, *form).exit_code for form in forms] == [2, 1, 0, 2]


def test_sheets(project):
    with pd.ExcelWriter("book.xlsx") as book:
        measurements(50).to_excel(book, sheet_name="first", index=False)
        measurements(100).to_excel(book, sheet_name="second", index=False)
    assert "Only the first of 2 sheets was read" in run("book.xlsx").stdout
    assert report("book.xlsx", "--sheet", "second")["summary"]["independent_test_rows"] == 20
    assert "it has no sheet `third`, only `first`, `second`" in run("book.xlsx", "--sheet", "third").stdout


@pytest.mark.parametrize(("name", "package"), [("a.parquet", "pyarrow"), ("a.xlsx", "openpyxl")])
def test_a_missing_reader_is_named(project, name, package):
    project.write({name: ""})
    program = f"import sys; sys.modules['{package}'] = None; from leaklint.cli.data import main; main()"
    result = subprocess.run([sys.executable, "-c", program, name], capture_output=True, text=True)
    assert (result.returncode, f"`pip install {package}`" in result.stdout) == (2, True), result.stderr


def test_columns_that_could_not_be_compared_are_a_problem(leaky):
    TEST.drop(columns="hours").to_csv("narrow.csv", index=False)
    (problem,) = report("train.csv", "narrow.csv")["problems"]
    assert problem["message"] == "only one table has `hours`: rows were compared by the other columns"


@pytest.mark.filterwarnings("ignore::pandas.errors.DtypeWarning")
def test_a_column_that_changes_its_type_in_a_later_chunk(project):
    frame = measurements(110_000).astype({"hours": object})
    frame.loc[109_000, "hours"] = "broken"
    frame.to_csv("train.csv", index=False, sep=";", decimal=",")
    frame[99_990:100_020].to_csv("test.csv", index=False)
    assert report("train.csv", "test.csv")["findings"][0]["message"].startswith("30 of 30 test rows")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--output-file", "./test.csv"], "names a table, which it would destroy"),
        (["--write-rows", "test.csv"], "names a table, which it would destroy"),
        (["--write-rows", "a.csv", "-o", "a.csv"], "name the same file"),
        (["--select", "LK1"], "no LK7 rule is selected"),
        (["--time-format", "%Y"], "--time-format goes with --time"),
    ],
)
def test_wrong_options(leaky, options, message):
    result = run("train.csv", "test.csv", *options)
    assert (result.exit_code, message in result.stderr, leaky.read("test.csv")) == (2, True, CSV)


def test_column_names_stay_text(project):
    frame = measurements()
    frame.assign(**{"\x1b[2J{0}": frame["failed"]}).to_csv("train.csv", index=False)
    assert "`\\x1b[2J{0}` alone" in run("train.csv", "--target", "failed").stdout


_CELLS = st.sampled_from(
    ["", "1", "0", "2.5", '"1,5"', "inf", "-", "a", "é", "2024-01-31", "1/2/24", "True", "9" * 25]
)


@given(
    st.lists(st.lists(st.lists(_CELLS, min_size=4, max_size=4), max_size=40), min_size=1, max_size=2),
    st.booleans(),
)
def test_any_cells_give_a_report(tmp_path_factory, tables, with_roles):
    folder = tmp_path_factory.mktemp("tables")
    paths = [folder / f"{number}.csv" for number in range(len(tables))]
    for path, rows in zip(paths, tables, strict=True):
        path.write_text("\n".join(map(",".join, [["user_id", "date", "x", "y"], *rows])), encoding="utf-8")
    roles = {"group": "user_id", "time": "date"} if with_roles else {}
    with np.errstate(all="raise"):
        result = leaklint.audit_tables(*paths, target="y", **roles)
    assert result.resolution or result.exit_status == 2
