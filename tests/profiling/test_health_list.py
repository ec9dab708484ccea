import numpy as np
import pytest

import lionworkbench as lw
from lionworkbench.core.context import Context
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.reading import Reading
from lionworkbench.profiling.giveaways import giveaways
from lionworkbench.profiling.health import Fault, examine, percent
from lionworkbench.profiling.profiles import profile
from tests.generated import mixed, table


def findings_of(data):
    reading = Reading(data, ReadOptions())
    return {each.fault: each for each in examine(data, profile(data, Context()), reading, Context())}


def test_the_row_number_of_glass_is_flagged_once_it_is_a_feature(public_data):
    data = lw.read(public_data / "uci/glass.data")
    assert giveaways(data, Context()) == []
    assert giveaways(data.with_role("column_1", lw.Role.FEATURE), Context()) == ["column_1"]


@pytest.mark.parametrize(
    "name",
    [
        "weka/iris.arff",
        "weka/vote.arff",
        "uci/agaricus-lepiota.data",
        "other/penguins.csv",
        "uci/auto-mpg.data",
    ],
)
def test_ordinary_strong_features_are_not_flagged(public_data, name):
    assert giveaways(lw.read(public_data / name), Context()) == []


def test_copies_of_the_classes_are_flagged_and_memorising_is_not():
    rng = np.random.default_rng(0)
    answer = np.sort(rng.choice(["no", "yes"], 1000))
    nearly = np.where(np.arange(1000) % 200 == 0, "yes", answer)
    data = table(
        "answer",
        answer=answer.tolist(),
        nearly=nearly.tolist(),
        known_later=[1.0 + rng.random() if each == "yes" else None for each in answer],
        identifier=[f"c{row:04}" for row in range(1000)],
        constant=[1] * 1000,
        empty=[None] * 1000,
        strong=((answer == "yes") * 3 + rng.normal(size=1000)).tolist(),
    )
    assert giveaways(data, Context()) == ["nearly", "known_later"]


def test_a_function_of_a_numeric_target_is_flagged():
    rng = np.random.default_rng(0)
    price = np.sort(rng.lognormal(size=300))
    strong = np.log(price) + 0.3 * rng.normal(size=300)
    data = table("price", price=price, tax=-np.sqrt(price), strong=strong, constant=np.ones(300))
    assert giveaways(data, Context()) == ["tax"]


def test_a_column_that_only_grows_with_the_date_gives_no_smooth_series_away():
    days = np.arange(400.0)
    jobless = 50 + 10 * np.sin(days / 30)
    data = table("jobless", jobless=jobless, people=1000 + days**1.1, copy=2 * jobless, day=days)
    dated = data.with_column("day", lw.Column("day", lw.Kind.DATETIME, lw.Role.IGNORED))
    assert giveaways(data, Context()) == ["people", "copy", "day"]
    assert giveaways(dated, Context()) == ["copy"]
    rising = dated.with_column("jobless", dated.column("jobless"), 3 * dated.values("people"))
    assert giveaways(rising, Context()) == ["people"]


@pytest.mark.parametrize("rare", [1, 2, 10])
def test_wide_noise_is_not_flagged(rare):
    noise = np.random.default_rng(0).normal(size=(20, 3000))
    assert giveaways(lw.Dataset.from_arrays(noise, np.arange(20) < rare), Context()) == []


def test_a_sound_table_has_no_findings():
    assert findings_of(mixed()) == {}


def test_each_fault_names_its_columns_or_rows():
    found = findings_of(
        table(
            "y",
            x=[1, 2, 3, 4, 5, 6, 2, 8],
            same=[3] * 8,
            gaps=[None] * 7 + [1],
            y=["a", "a", "a", "a", "b", None, "a", "a"],
        )
    )
    assert found[Fault.DUPLICATES].row_ids.tolist() == [1, 6]
    assert found[Fault.NO_ANSWER].row_ids.tolist() == [5]
    assert found[Fault.CONSTANT].columns == ("same",)
    assert found[Fault.MOSTLY_MISSING].columns == ("gaps",)
    assert "'a' has 6 rows (85.7%), and 'b' has 1 row (14.3%)" in found[Fault.IMBALANCE].detail


def test_repeats_that_cannot_be_avoided_are_no_fault():
    assert findings_of(table("y", sex=["f", "m"] * 10, y=["a", "a", "b", "b"] * 5)) == {}


def test_a_share_is_never_rounded_to_nothing_or_everything():
    assert [percent(x) for x in (0, 1e-6, 0.1234, 0.99999, 1)] == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]


def test_sample_numbers_that_repeat_are_flagged(public_data):
    found = findings_of(lw.read(public_data / "uci/breast-cancer-wisconsin.data"))
    assert found[Fault.IDENTIFIER].columns == ("column_1",)


def test_a_placeholder_is_flagged_unless_it_is_a_real_value_elsewhere():
    columns = {"age": [31, 999, 45, 62], "y": ["a", "b", "a", "b"]}
    found = findings_of(table("y", fare=[1, 2, 500, 1200], **columns))[Fault.PLACEHOLDER]
    assert (found.mark, found.columns, found.row_ids.tolist()) == ("999", ("age",), [1])
    assert Fault.PLACEHOLDER not in findings_of(table("y", fare=[1, 999, 500, 1200], **columns))


def test_a_lost_decimal_point_is_named():
    data = mixed()
    ages = data.values("age").copy()
    ages[16] = 5234
    found = findings_of(data.with_column("age", data.column("age"), ages))[Fault.WILD_VALUES]
    assert (found.columns, found.row_ids.tolist()) == (("age",), [16]) and "5234 in row 17" in found.detail


@pytest.mark.parametrize("filled", [0.3, 0.7])
def test_a_column_whose_blanks_tell_is_not_offered_for_ignoring(filled):
    rng = np.random.default_rng(0)
    complained = rng.random(300) < filled
    leaves = np.where(complained ^ (rng.random(300) < 0.2), "yes", "no").tolist()
    data = table("y", complaint=["x" if each else None for each in complained], z=rng.random(300), y=leaves)
    assert not {Fault.MOSTLY_MISSING, Fault.CONSTANT} & set(findings_of(data))


def test_a_subject_that_validation_keeps_together_is_no_fault():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(150), 5)
    diagnoses = rng.choice(["ill", "well"], 150)[patients].tolist()
    weight = rng.normal(70, 10, 150)[patients] + rng.normal(size=750)
    assert findings_of(table("y", patient_id=1000 + patients, weight=weight, y=diagnoses)) == {}
