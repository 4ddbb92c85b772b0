"""Files as people have them: with no header or one that is hard to find, in parts, and as folders."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from made_tables import at_random, equipment, measurements, messages, with_copies

from leaklint.cli.data import main


def run(*arguments):
    result = CliRunner().invoke(main, [*arguments, "--format", "json"], catch_exceptions=False)
    return json.loads(result.stdout) if result.stdout else result.stderr


def found(*arguments):
    report = run(*arguments)
    assert report["problems"] == []
    return {finding["code"]: finding["message"] for finding in report["findings"]}


def save(sides, **options):
    for name, side in zip(("train.csv", "test.csv"), sides, strict=True):
        side.to_csv(name, **{"index": False} | options)
    return "train.csv", "test.csv"


def written_rows():
    with open("rows.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _letters(number):
    return "".join(chr(97 + int(digit)) for digit in f"{number:03}")


PRIVATE = {
    "addresses": lambda n: f"secret{n}@example.org,+44 20 7946 0{n:03},ham",
    "names": lambda n: f"Secret {_letters(n)},Secretville {_letters(n)}",
    "names and a class": lambda n: f"Secret {_letters(n)};{'secret' if n % 2 else 'other'}",
    "texts": lambda n: f"{'ham' if n % 3 else 'spam'}\tcall my secret friend {_letters(n)}, please",
    "one column": lambda n: f"secret {_letters(n)}" + " again" * (n % 4),
    "a rare class first": lambda n: f"secret{n}@example.org,{'secret' if n % 50 == 0 else 'usual'}",
    "a gap first": lambda n: f"Secret {_letters(n)},{'unknown' if n % 50 == 0 else n},{n % 7}.5",
    "counting numbers": lambda n: f"Secret {_letters(n)},{1 + n % 5},{2 + n % 3},{3 + n % 2}",
    "dates": lambda n: f"Secret {_letters(n)},{1950 + n % 50}-02-03",
}


@pytest.mark.parametrize("line", PRIVATE.values(), ids=PRIVATE)
@pytest.mark.parametrize("options", [(), ("--target", "secrte"), ("--target", "0")])
def test_a_first_row_of_values_is_never_shown(project, line, options):
    project.write(
        {"train.csv": "\n".join(map(line, range(50))), "test.csv": "\n".join(map(line, range(50, 100)))}
    )
    output = json.dumps(run("train.csv", "test.csv", *options))
    assert "secret" not in output.lower()
    assert "--no-header" in output


def test_options_settle_an_unclear_header(project):
    project.write({"pairs.csv": "\n".join(["English,German", *map(PRIVATE["names"], range(99))])})
    (problem,) = run("pairs.csv")["problems"]
    assert problem["message"].endswith("pass --header or --no-header")
    for options, rows in [(["--header"], 99), (["--no-header"], 100), (["--target", "german"], 99)]:
        assert found("pairs.csv", "pairs.csv", *options)["LK701"].startswith(f"{rows} of {rows} ")


def test_columns_without_a_header_are_numbered(project):
    paths = save(at_random(equipment().assign(hint=lambda it: it["failed"])), header=False)
    leaks = found(*paths, "--no-header", "--group", "0", "--target", "5")
    assert leaks["LK702"].startswith("225 of 225") and leaks["LK704"].startswith("`6` alone predicts `5`")


@pytest.mark.parametrize("dropped", [[], ["flow"]])
def test_a_test_table_without_a_header_has_the_training_tables_columns(project, dropped):
    train, test = with_copies(*at_random(measurements()))
    train.to_csv("train.csv", index=False)
    test.drop(columns=dropped).to_csv("test.csv", index=False, header=False)
    assert found("train.csv", "test.csv", "--target", "flow")["LK701"].startswith("20 of 170")


@pytest.mark.parametrize(
    "names",
    [
        range(4),
        range(2019, 2023),
        ["country", 2019, 2020, 2021],
        ["x1", "x2", "x3", "x4"],
        ["a", "a", "a", "b"],
    ],
    ids=str,
)
def test_headers_of_numbers_and_repeated_names(project, names):
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 4)), columns=list(names))
    assert found(*save(with_copies(*at_random(frame))))["LK701"].startswith("20 of 70")


@pytest.mark.parametrize("names", [["text", "label"], ["v1", "v2"], ["Nachricht", "Art"]], ids=str)
def test_headers_above_nothing_but_words(project, names):
    frame = messages().assign(label=lambda it: it["label"].map({0: "ham", 1: "spam"})).set_axis(names, axis=1)
    assert found(*save(with_copies(*at_random(frame))))["LK701"].startswith("20 of 170")


@pytest.mark.parametrize(
    "above",
    [
        "Exported,2024-09-01,Line,B\n",
        "Exported,2024-09-01,Line\n",
        "Exported,by,someone\n\n",
        "Exported,2024-09-01,by,someone,on,line,B\n",
        "Exported,2024-09-01,\nRows,900,\nLine,B,\nShift,2,\nPlant,7,\n,,\n",
        "# a remark, with commas, in it\n" * 40,
    ],
)
@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_export_details_above_a_narrow_table(project, above, separator):
    for path in save(at_random(equipment()[["pump_id", "flow", "failed"]]), sep=separator):
        Path(path).write_text(above.replace(",", separator) + Path(path).read_text())
    assert found("train.csv", "test.csv")["LK702"].startswith("225 of 225")


@pytest.mark.parametrize("column", ["text", "date"])
def test_a_single_column_is_not_parted_at_its_spaces(project, column):
    frame = messages().assign(date=pd.date_range("2024-01-01 00:01", periods=600, freq="D"))[[column]]
    assert found(*save(at_random(frame)), "--group", column) == {}


def test_another_encoding_than_windows_1252_must_be_named(project):
    paths = save(at_random(measurements().assign(site="Москва", поток=1)), encoding="cp1251")
    assert "--encoding names another" in run(*paths, "--target", "поток")["problems"][-1]["message"]
    assert "LK701" not in found(*paths, "--group", "hours", "--encoding", "cp1251")


def test_an_accent_far_down_a_windows_file(project):
    frame = measurements(9000).assign(site=["Bonn"] * 8980 + ["Köln €"] * 20)
    frame.to_csv("train.csv", index=False, encoding="cp1252")
    frame[-20:].to_csv("test.csv", index=False)
    assert found("train.csv", "test.csv")["LK701"].startswith("20 of 20")


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_folders_of_parts(project, kind):
    for name, side in zip(("train", "test"), at_random(equipment()), strict=True):
        project.write({f"{name}/_SUCCESS": "", f"{name}/.part-0.crc": "x", f"{name}/_log/0.json": "{}"})
        for pump, part in side.groupby("pump_id"):
            os.mkdir(folder := f"{name}/pump_id={pump}")
            getattr(part.drop(columns="pump_id"), f"to_{kind}")(f"{folder}/part-0.{kind}", index=False)
    assert found("train", "test")["LK702"].startswith("225 of 225 test rows come from 30 values of `pump_id`")


def test_arrays_are_read_but_never_unpickled(project):
    images = np.random.default_rng(0).random((300, 4, 4))
    np.save("train.npy", images[:200])
    np.save("test.npy", images[180:].astype("float32"))
    assert found("train.npy", "test.npy")["LK701"].startswith("20 of 120")
    np.save("test.npy", images.astype(object))
    assert "never unpickled" in run("train.npy", "test.npy")["problems"][0]["message"]


def test_the_offending_rows_are_written_on_request(project):
    train, test = at_random(equipment(pumps=300).assign(day=range(900)))
    paths = save((train, pd.concat([test, train[5:25]])))
    found(*paths, "--time", "day", "--ignore", "LK703", "--write-rows", "rows.csv")
    rows = pd.DataFrame(written_rows())
    assert set(zip(rows["rule"], rows["table"], strict=True)) == {
        ("LK701", "test.csv"),
        ("LK702", "test.csv"),
    }
    copies, shared = (rows[rows["rule"] == code] for code in ("LK701", "LK702"))
    assert list(copies["row"].astype(int)) == list(range(226, 246))
    assert list(copies["copy_of"].astype(int)) == list(range(6, 26))
    is_shared = pd.read_csv("test.csv")["pump_id"].isin(train["pump_id"])
    assert list(shared["row"].astype(int)) == list(np.flatnonzero(is_shared) + 1)


def pictures(project, names):
    random = np.random.default_rng(0)
    project.write({name: random.bytes(64) for name in names})
    return "train", "test"


def test_equal_files_are_counted_and_named_only_on_request(project):
    folders = pictures(project, (f"{side}/cat/{n}.png" for side in ("train", "test") for n in range(30)))
    project.write({f"{side}/{name}": "alike" for side in folders for name in ("labels.txt", ".DS_Store")})
    assert found(*folders) == {}
    project.write({"test/dog/secret.png": Path("train/cat/7.png").read_bytes()})
    assert found(*folders, "--write-rows", "rows.csv") == {
        "LK701": "1 of 31 test files is also among the training files"
    }
    assert [(row["row"], row["copy_of"]) for row in written_rows()] == [
        ("test/dog/secret.png", "train/cat/7.png")
    ]
    assert "secret" not in json.dumps(run(*folders))
    assert "would destroy" in run(*folders, "--write-rows", "test/dog/secret.png")


def test_a_lone_folder_and_a_broken_link(project):
    pictures(project, (f"all/{n}.wav" for n in range(30)))
    project.write({"all/again.wav": Path("all/7.wav").read_bytes()})
    os.symlink("gone.wav", "all/link.wav")
    os.symlink(".", "all/loop")
    report = run("all")
    assert [(it["code"], it["severity"]) for it in report["findings"]] == [("LK701", "warning")]
    assert [it["message"] for it in report["problems"]] == ["1 file could not be read, and so not compared"]


@pytest.mark.parametrize(
    "form",
    [
        "ill/patient{0:03}_slice{1}.png",
        "slice{1}_Patient-{0}.dcm",
        "sub-{0:02}/anat/{1}.nii.gz",
        "ill/P{0:03}_{1}.jpg",
        "yes/{0}ab7f_nohash_{1}.wav",
        "{0}-{1}.png",
        "participant{0}_trial{1}.csv",
    ],
)
def test_an_entity_in_the_names_of_files(project, form):
    names = [(entity, take) for entity in range(20) for take in range(8)]
    pictures(project, (f"{'test' if (sum(it) % 4 == 0) else 'train'}/{form.format(*it)}" for it in names))
    assert found("train", "test", "--write-rows", "rows.csv")["LK702"].startswith(
        "40 of 40 test files come from 20 "
    )
    assert sorted(row["row"] for row in written_rows()) == sorted(str(it) for it in Path("test").rglob("*.*"))
    pictures(project, (f"apart/{'test' if it[0] < 5 else 'train'}/{form.format(*it)}" for it in names))
    assert found("apart/train", "apart/test") == {}


@pytest.mark.parametrize(
    "form",
    [
        "n{0:04}/n{0:04}_{1}.jpg",
        "class{0}/img_{1}.png",
        "IMG_202401{0:02}_{1}.jpg",
        "kind{0}/{1}_100.jpg",
        "cat.{0}0{1}.jpg",
    ],
)
def test_classes_dates_and_counters_in_the_names_of_files_are_no_entities(project, form):
    names = [(first, second) for first in range(1, 21) for second in range(20)]
    folders = pictures(
        project, (f"{'test' if sum(it) % 4 == 0 else 'train'}/{form.format(*it)}" for it in names)
    )
    assert found(*folders) == {}


def test_folders_that_are_both_numbered_afresh_share_no_entity(project):
    names = (f"{side}/{n}_{kind}.png" for side in ("train", "test") for n in range(30) for kind in ("a", "b"))
    assert found(*pictures(project, names)) == {}
