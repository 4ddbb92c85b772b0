import numpy as np
import pandas as pd
import pytest
from made_tables import at_random, equipment, measurements, messages, sales, with_copies
from sklearn import datasets

from leaklint.tables import TableError, audit_frames


def found(*tables, **roles):
    leaks = audit_frames(*tables, **roles).leaks
    return {leak.code: leak.message for leak in leaks if leak.code != "LK705"}


def test_an_honest_split_is_clean():
    result = audit_frames(*at_random(measurements()), target="failed")
    assert (result.leaks, result.gaps, result.resolution.independent_rows) == ((), (), 150)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes", "linnerud"])
def test_random_splits_of_bundled_data_sets_are_clean(name):
    bundle = getattr(datasets, f"load_{name}")(as_frame=True)
    for seed in range(5):
        assert found(*at_random(bundle.frame, seed), target=bundle.frame.columns[-1]) == {}


def test_the_frames_are_left_as_they_were():
    train, test = with_copies(*at_random(equipment()))
    before = train.copy(), test.copy()
    audit_frames(train, test, target="failed")
    assert train.equals(before[0]) and test.equals(before[1])


class TestCopies:
    def test_they_are_counted_and_one_is_pointed_out(self):
        train, test = at_random(measurements())
        message = found(train, pd.concat([test, train.iloc[6:26]]))["LK701"]
        assert message == "20 of 170 test rows are also training rows (test row 151 equals training row 7)"

    @pytest.mark.parametrize("numbering", ["id", "Unnamed: 0", "PassengerId"])
    def test_new_row_numbers_do_not_hide_them(self, numbering):
        train, test = with_copies(*at_random(measurements()))
        train, test = train.assign(**{numbering: range(450)}), test.assign(**{numbering: range(450, 620)})
        assert list(found(train, test)) == ["LK701"]

    @pytest.mark.parametrize("unlabel", [lambda t: t.drop(columns="failed"), lambda t: t.assign(failed=None)])
    def test_a_test_table_needs_no_labels(self, unlabel):
        train, test = with_copies(*at_random(measurements()))
        result = audit_frames(train, unlabel(test), target="failed")
        assert ([leak.code for leak in result.leaks], result.gaps) == (["LK701"], ())

    def test_types_and_column_order_do_not_hide_them(self):
        train, test = with_copies(*at_random(measurements()))
        test = test.astype({"hours": float, "site": "category", "failed": bool, "flow": str}).iloc[:, ::-1]
        assert found(train, test)["LK701"].startswith("20 of 170")

    def test_texts(self):
        texts = [f"review number {number}, which says a few things" for number in range(300)]
        frame = pd.DataFrame({"text": texts, "liked": np.arange(300) % 2})
        assert found(*with_copies(*at_random(frame)))["LK701"].startswith("20 of 95")

    @pytest.mark.parametrize(
        "store",
        [
            lambda it: it.astype("float32"),
            lambda it: it.astype("float32").astype(float),
            lambda it: it.astype("float32").astype(str).astype(float),
            lambda it: it.astype("float16"),
            lambda it: it.round(4),
        ],
        ids=["float32", "widened again", "float32 as text", "float16", "rounded"],
    )
    @pytest.mark.parametrize("decimals", [3, 15])
    def test_a_lower_precision_on_either_side_does_not_hide_them(self, store, decimals):
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 4)) * [1, 0.1, 30, 9000]).round(
            decimals
        )
        train, test = at_random(frame)
        assert found(train, store(test)) == {}
        train, test = with_copies(train, test)
        assert found(train, store(test))["LK701"].startswith("20 of 170")
        assert found(store(train), test)["LK701"].startswith("20 of 170")

    def test_large_whole_numbers_in_float32(self):
        train, test = with_copies(*at_random(measurements().assign(people=lambda it: it["hours"] * 100_003)))
        assert found(train, test.astype({"people": "float32"}))["LK701"].startswith("20 of 170")

    def test_an_oversampled_table(self):
        frame = measurements().sample(1800, replace=True, random_state=0)
        assert "LK701" in found(*at_random(frame))

    def test_a_lone_table_gets_a_warning(self):
        result = audit_frames(pd.concat(with_copies(*at_random(measurements()))))
        (leak,) = result.leaks
        assert (leak.code, leak.severity) == ("LK701", "warning")
        assert leak.message.startswith("20 of 620 rows repeat an earlier row")
        assert result.resolution.independent_rows == 120

    def test_long_ids_that_differ_in_the_last_digit_are_different(self):
        frame = pd.DataFrame({"account": 10**18 + np.arange(400), "x": np.arange(400) % 2})
        assert found(*at_random(frame), group="account") == {}


class TestNearCopies:
    @pytest.mark.parametrize(
        "edit",
        [
            lambda text: f"{text} call 0800 123",
            lambda text: f"RT: {text.upper()}!!",
            lambda text: text[:30] + "other" + text[35:],
            lambda text: text[12:],
        ],
        ids=["added to", "respelled", "one word", "cut"],
    )
    def test_they_are_counted(self, edit):
        train, test = at_random(messages())
        assert found(train, test) == {}
        test = pd.concat([test, train[:40].assign(text=lambda it: it["text"].map(edit))])
        (leak,) = audit_frames(train, test).leaks
        assert "are also training rows, or nearly so in `text`" in leak.message
        assert len(leak.rows) >= 36
        assert all(row - 150 == original for row, original in zip(leak.rows, leak.originals, strict=True))
        assert "or nearly so" in found(pd.concat([train, test]))["LK701"]

    def test_in_a_script_without_spaces(self):
        letters = np.random.default_rng(0).integers(0x4E00, 0x5600, (300, 25))
        train = pd.DataFrame({"text": ["".join(map(chr, row)) for row in letters]})
        assert found(train[:250], train[200:] + "了")["LK701"].startswith("50 of 100")

    def test_a_template_makes_no_twins(self):
        frame = messages()
        template = " ".join(frame["text"][:4])
        assert found(*at_random(frame.assign(text=template + " " + frame["text"].str[:35]))) == {}

    def test_nor_does_a_description_that_many_rows_have(self):
        assert found(*at_random(measurements().assign(about=list(messages(60)["text"]) * 10))) == {}


def _levels(random, rows, columns, levels):
    return pd.DataFrame(random.integers(levels, size=(rows, columns)))


def _answers(random, rows, columns, scale, noise):
    return pd.DataFrame(
        ((random.normal(size=(rows, 1)) + random.normal(0, noise, (rows, columns))) * scale).round()
    )


FEW_VALUED = {
    "flags": lambda random, rows: _levels(random, rows, 3, 2),
    "many flags": lambda random, rows: _levels(random, rows, 13, 2),
    "categories": lambda random, rows: _levels(random, rows, 4, 10),
    "one-hot": lambda random, rows: pd.get_dummies(_levels(random, rows, 4, 10).astype(str)),
    "derived": lambda random, rows: (it := _levels(random, rows, 5, 6)).assign(score=it @ random.random(5)),
    "questionnaire": lambda random, rows: _answers(random, rows, 15, 1, 0.3),
    "correlated": lambda random, rows: _answers(random, rows, 4, 10, 0.05),
    "sparse": lambda random, rows: pd.DataFrame(random.random((rows, 40)) < 0.04),
    "one column": lambda random, rows: pd.DataFrame(random.normal(50, 15, rows).round(1)),
    "threshold": lambda random, rows: (it := _levels(random, rows, 1, 2000)).assign(high=it[0] > 900),
    "lookup": lambda random, rows: pd.DataFrame(
        random.random((99, 3))[random.integers(99, size=rows)]
    ).assign(day=random.integers(7, size=rows)),
}


@pytest.mark.parametrize("make", FEW_VALUED.values(), ids=FEW_VALUED)
@pytest.mark.parametrize("rows", [500, 4000])
def test_rows_that_are_equal_by_chance_are_silent(make, rows):
    frame = make(np.random.default_rng(rows), rows)
    assert frame.duplicated().sum() > 5
    assert found(*at_random(frame)) == found(frame) == {}


class TestEntities:
    def test_a_repeating_id_is_found_unasked(self):
        result = audit_frames(*at_random(equipment()), target="failed")
        assert [leak.code for leak in result.leaks] == ["LK702", "LK705"]
        assert result.leaks[0].message.startswith("225 of 225 test rows come from 30 values of `pump_id`")
        assert result.resolution.independent_rows == 30
        assert result.resolution.difference == pytest.approx(0.183, abs=0.001)

    @pytest.mark.parametrize("name", ["patient", "CustomerID", "serial_number", "subject_no", "id"])
    def test_names_of_entities(self, name):
        assert list(found(*at_random(equipment().rename(columns={"pump_id": name})))) == ["LK702"]

    @pytest.mark.parametrize("name", ["city", "category_id", "region_id", "num_customer", "sensor_2", "grid"])
    def test_a_category_is_no_entity_unless_it_is_named_as_the_group(self, name):
        sides = at_random(equipment().rename(columns={"pump_id": name}))
        assert (found(*sides), list(found(*sides, group=name))) == ({}, ["LK702"])

    def test_an_entitys_noun_with_few_values_or_with_measures_is_no_entity(self):
        frame = measurements().assign(device=["phone", "tablet", "laptop"] * 200)
        assert found(*at_random(frame.assign(engine=800 + 97 * (np.arange(600) % 40)))) == {}

    @pytest.mark.parametrize(
        ("name", "values", "codes"),
        [
            ("subject", [f"s{number}" for number in range(6)], ["LK702"]),
            ("Subject", [308, 309, 330, 352, 372, 401], ["LK702"]),
            ("machine", [f"M{number}" for number in range(6)], ["LK702"]),
            ("speaker", ["ann", "bob", "cy", "di", "ed", "flo"], ["LK702"]),
            ("subject", ["maths", "art", "music", "history", "latin", "sport"], []),
        ],
    )
    def test_few_individuals_with_many_rows(self, name, values, codes):
        assert list(found(*at_random(measurements().assign(**{name: values * 100})))) == codes

    @pytest.mark.parametrize(
        ("name", "form", "codes"),
        [
            ("id", "{}_{}", ["LK702"]),
            ("id", "10{:02}-{}", ["LK702"]),
            ("sample_id", "S{:03}-{:02}", ["LK702"]),
            ("filename", "scans/{1}_patient{0}.png", ["LK702"]),
            ("id", "ORD-20{:02}-{}", []),
            ("id", "{}x{}", []),
        ],
    )
    def test_an_entity_inside_an_id(self, name, form, codes):
        frame = measurements().assign(**{name: [form.format(*divmod(row, 20)) for row in range(600)]})
        assert list(found(*at_random(frame), target="failed")) == codes
        assert found(frame[:400], frame[400:], target="failed") == {}

    def test_a_split_by_entity_is_clean_whatever_other_ids_are_shared(self):
        frame = equipment().assign(operator_id=np.arange(900) // 10)
        held = frame["pump_id"] > "P022"
        assert found(frame[~held], frame[held]) == {}

    @pytest.mark.parametrize("stagger", [0, 100], ids=["together", "each entity by itself"])
    def test_a_split_by_time_is_clean(self, stagger):
        rows = np.arange(900)
        frame = equipment().assign(day=rows // 30 + stagger * (rows % 30))
        assert found(frame[:600], frame[600:]) == {}
        assert list(found(frame[300:], frame[:300])) == ["LK702"]

    def test_missing_ids_are_not_one_entity(self):
        frame = equipment(pumps=900)
        frame.loc[::10, "pump_id"] = None
        result = audit_frames(*at_random(frame), group="pump_id")
        assert (result.leaks, len(result.gaps), result.resolution.independent_rows) == ((), 2, 225)


class TestPeriods:
    def test_later_training_rows_are_counted(self):
        frame = sales()
        train, test = pd.concat([frame[:300], frame[390:]]), frame[300:390]
        assert found(train, test, time="date") == {
            "LK703": "10 of 310 training rows are later than the first test row, by `date`"
        }

    def test_a_later_test_period_is_clean_even_if_it_starts_on_the_last_training_day(self):
        frame = sales().assign(date=lambda it: it["date"].dt.floor("7D"))
        assert frame["date"][299] == frame["date"][300]
        assert found(frame[:300], frame[300:], time="date", target="units") == {}

    def test_a_series_is_found_unasked_also_in_the_index(self):
        assert list(found(*at_random(sales().set_index("date")), target="units")) == ["LK703"]

    @pytest.mark.parametrize(
        "spell",
        [
            lambda at: {"date": at},
            lambda at: {"timestamp": at.astype("int64")},
            lambda at: {"year": at.year, "month": at.month, "day": at.day, "hour": at.hour},
            lambda at: {"Hr": at.hour, "Mo": at.strftime("%B"), "DayOfMonth": at.day, "Yr": at.year},
            lambda at: {"sale_year": at.year, "sale_month": at.month, "sale_day": at.day},
            lambda at: {"Date": at.strftime("%d/%m/%Y"), "Time": at.strftime("%H:%M")},
        ],
        ids=["date", "timestamp", "parts", "short names", "days", "date and clock"],
    )
    @pytest.mark.parametrize("kept", [1, 0.3], ids=["regular", "irregular"])
    def test_a_shuffled_series_however_its_time_is_spelled(self, spell, kept):
        hours = pd.date_range("2023-11-20", periods=3000, freq="h")
        frame = sales(3000).drop(columns="date").assign(**spell(hours)).sample(frac=kept, random_state=0)
        assert list(found(*at_random(frame), target="units")) == ["LK703"]
        assert found(frame[frame.index < 2400], frame[frame.index >= 2400], target="units") == {}

    def test_shuffled_series_of_several_places(self):
        cities = {"Bonn": 0, "Graz": 1, "Bern": 2, "Linz": 3}
        frame = pd.concat(sales(200, seed).assign(city=city) for city, seed in cities.items())
        frame = frame.assign(units=frame["units"] + 99 * frame["city"].map(cities)).sample(
            frac=1, random_state=0
        )
        assert list(found(*at_random(frame), target="units")) == ["LK703"]

    def test_the_parts_of_a_time_can_be_named(self):
        frame = measurements().assign(year=2000 + np.arange(600) // 12, month=np.arange(600) % 12 + 1)
        assert found(frame[:306], frame[306:], time="month, Year") == {}
        assert found(frame[:306], frame[303:306:9].assign(flow=0), time="year,month")["LK703"].startswith(
            "2 of 306"
        )
        with pytest.raises(TableError, match="`flow` is no date"):
            audit_frames(frame, time="year,flow")

    @pytest.mark.parametrize("name", ["hire_date", "time"])
    def test_a_trend_along_unordered_dates_or_durations_makes_no_series(self, name):
        random = np.random.default_rng(0)
        days = random.integers(3000, size=600)
        column = pd.to_datetime(days, unit="D") if "date" in name else days
        frame = measurements().assign(**{name: column}, pay=days + random.normal(0, 500, 600))
        assert found(*at_random(frame), target="pay") == {}

    def test_dates_alone_make_no_series(self):
        frame = sales().assign(units=np.random.default_rng(0).normal(size=400))
        assert found(*at_random(frame), target="units") == {}

    def test_birth_dates_make_no_series(self):
        assert found(*at_random(sales().rename(columns={"date": "birth_date"})), target="units") == {}

    def test_series_that_are_split_by_entity_are_clean(self):
        frame = pd.concat(sales(50, seed).assign(store_id=seed) for seed in range(20))
        held = frame["store_id"] >= 15
        assert found(frame[~held], frame[held], target="units") == {}
        assert list(found(*at_random(frame), target="units")) == ["LK702", "LK703"]

    def test_an_ambiguous_date_beside_a_clock_is_not_guessed(self):
        frame = pd.DataFrame({"day": ["01/02/2024", "02/01/2024"], "clock": ["10:00", "09:00"]})
        with pytest.raises(TableError, match="may start with the day or the month"):
            audit_frames(frame[:1], frame[1:], time="day,clock")

    def test_time_zones_count(self):
        train = pd.DataFrame({"at": ["2024-01-01T23:00+00:00"], "x": [1]})
        test = pd.DataFrame({"at": ["2024-01-02T01:00+05:00"], "x": [2]})
        assert list(found(train, test, time="at")) == ["LK703"]


class TestTelltales:
    random = np.random.default_rng(1)
    frame = measurements()
    failed, noise = frame["failed"], random.normal(size=600)

    @pytest.mark.parametrize(
        ("feature", "opening"),
        [
            (failed + 0.1 * noise, "`hint` alone predicts `failed` with an accuracy of 100% on 600 rows"),
            (failed.map({0: "open", 1: "closed"}), "`hint` alone"),
            (
                failed.where(np.arange(600) % 100 > 0, 1 - failed),
                "`hint` alone predicts `failed` with an accuracy of 99%",
            ),
            (np.where(failed, noise, np.nan), "Whether `hint` is missing predicts `failed`"),
        ],
        ids=["number", "text", "nearly", "missing"],
    )
    def test_of_classes(self, feature, opening):
        assert found(self.frame.assign(hint=feature), target="failed")["LK704"].startswith(opening)

    def test_of_a_quantity(self):
        frame = self.frame.assign(a=np.exp(self.frame["flow"] * 9), b=self.frame["flow"] + 0.01 * self.noise)
        assert found(frame, target="flow")["LK704"] == (
            "`a` alone predicts `flow` with a rank correlation of 1 on 600 rows; `b` also gives it away"
        )

    @pytest.mark.parametrize(
        "feature", [failed + 0.4 * noise, [f"note {number}" for number in range(600)]], ids=["good", "unique"]
    )
    def test_a_good_feature_or_one_that_can_only_be_memorised_is_silent(self, feature):
        assert found(self.frame.assign(hint=feature), target="failed") == {}

    def test_guessing_a_common_class_is_no_feat(self):
        assert found(self.frame.assign(failed=np.arange(600) % 60 == 0), target="failed") == {}

    def test_row_numbers_of_a_table_that_is_sorted_by_class_are_no_feature(self):
        assert found(self.frame.sort_values("failed").assign(id=range(600)), target="failed") == {}

    def test_what_is_constant_within_an_entity_does_not_tell_its_label(self):
        pump = np.arange(900) % 30
        frame = equipment().assign(failed=pump % 2, installed=1950 + pump)
        assert found(frame, target="failed") == {}
        assert "`hint`" in found(frame.assign(hint=pump % 2 + 3), target="failed")["LK704"]

    def test_yesterdays_value_is_no_telltale_in_a_series(self):
        frame = sales(3000).assign(yesterday=lambda it: it["units"].shift())
        assert frame["yesterday"].corr(frame["units"], method="spearman") > 0.99
        assert found(frame, target="units") == {}
        assert "`tax`" in found(frame.assign(tax=frame["units"] / 5), target="units")["LK704"]


class TestFormulas:
    random = np.random.default_rng(2)
    frame = measurements().assign(a=random.integers(1, 300, 600), b=random.lognormal(2, 1, 600).round(2))
    a, b = frame["a"], frame["b"]

    @pytest.mark.parametrize(
        ("target", "formula"),
        [
            (a + 9 * b.round(), None),
            (a + b, "`a` + `b`"),
            (b * frame["failed"], "`failed` * `b`"),
            (b - a, "`b` - `a`"),
            ((a * b).round(), "`a` * `b`"),
            ((a / b).round(1), "`a` / `b`"),
            ((a * b).mask(np.arange(600) % 50 == 0, 7), "`a` * `b`"),
            (a * b * random.normal(1, 0.1, 600), None),
        ],
    )
    def test_two_features_that_make_the_target(self, target, formula):
        message = found(self.frame.assign(y=target), target="y").get("LK704")
        assert message == (formula and f"`y` is {formula} on 600 rows")

    def test_zeros_make_no_product(self):
        flags = pd.DataFrame(self.random.random((3000, 40)) < 0.02).astype(int)
        assert found(flags.assign(x=self.random.random(3000)), target="0") == {}


def test_large_tables_are_compared_whole_and_the_sampling_of_features_is_said():
    frame = measurements(160_000).assign(user_id=np.arange(160_000) // 2)
    result = audit_frames(*with_copies(frame[:120_000], frame[120_000:], 6000))
    assert [leak.rows for leak in result.leaks] == [tuple(range(40_001, 46_001))] * 2
    assert any("random sample of 50,000" in note.message for note in result.notes)


def test_a_misspelt_column_is_an_error_that_suggests_the_nearest():
    with pytest.raises(TableError, match="train: it has no target column `faild`; did you mean `failed`"):
        audit_frames(measurements(), target="faild")
