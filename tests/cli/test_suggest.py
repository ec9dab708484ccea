import numpy as np
import pytest


@pytest.fixture
def bakes(write):
    rng = np.random.default_rng(0)
    rows = [(rng.uniform(150, 250), rng.integers(1, 7), rng.choice(["rye", "wheat"])) for _ in range(24)]
    lines = [
        f"{h:.1f},{e},{f},{9 - ((h - 190) / 30) ** 2 - (e - 3) ** 2 / 4 - (f != 'rye'):.3f}"
        for h, e, f in rows
    ]
    return ["heat,eggs,flour,taste", *lines]


def points(found):
    return [each["point"] for each in found["suggestions"]]


def test_the_next_trial_is_near_the_best_and_the_same_each_time(cli, write, bakes):
    path = write("bakes.csv", *bakes)
    found = cli.json("suggest", path, "--maximize")
    (first,) = found["suggestions"]
    assert first["point"] == {"heat": pytest.approx(190, abs=8), "eggs": 3, "flour": "rye"}
    assert first["expected"] == pytest.approx(9, abs=0.2) and 0 < first["std"] < 0.3
    assert found == cli.json("suggest", path, "--maximize")
    assert cli.json("suggest", path, "--minimize")["suggestions"][0]["expected"] < 5
    assert "The best of 24 results" in cli.run("suggest", path, "--maximize").out


def test_bounds_and_holds_are_kept_by_a_whole_batch(cli, write, bakes):
    options = "--bounds", "heat=200:300", "eggs=2:4:real", "--hold", "flour=wheat", "--count", 6
    batch = points(cli.json("suggest", write("bakes.csv", *bakes), "--maximize", *options))
    assert len({tuple(point.values()) for point in batch}) == 6
    assert all(200 <= p["heat"] <= 300 and 2 <= p["eggs"] <= 4 and p["flour"] == "wheat" for p in batch)
    assert any(point["eggs"] % 1 for point in batch)


@pytest.mark.parametrize(("result", "pending"), [("", True), ("failed", False)])
def test_a_pending_or_failed_trial_is_not_proposed_again(cli, write, bakes, result, pending):
    (first,) = points(cli.json("suggest", write("bakes.csv", *bakes), "--maximize"))
    line = ",".join(map(str, [*first.values(), result]))
    found = cli.json("suggest", write("more.csv", *bakes, line), "--maximize")
    assert points(found) != [first] and any("pending" in note for note in found["notes"]) == pending
    assert any("Taken as failed" in note for note in found["notes"]) != pending


def test_bounds_alone_give_a_design_with_or_without_a_file(cli, write):
    options = "--minimize", "--count", 4, "--bounds", "x=-5:10", "y=1:8:integer", "kind=a,b"
    found = cli.json("suggest", *options)
    assert points(found) == points(cli.json("suggest", write("new.csv", "x,y,kind,cost"), *options))
    assert sorted(int((point["x"] + 5) / 3.75) for point in points(found)) == [0, 1, 2, 3]
    assert {point["kind"] for point in points(found)} == {"a", "b"}
    assert all(each["expected"] is each["std"] is None for each in found["suggestions"])


def test_few_whole_results_are_numbers_and_a_counting_input_is_kept(cli, write):
    path = write(
        "t.csv", "x,z,stars", *(f"{x},{x * 7 % 10 / 10},{3 - abs(x - 5) // 2}" for x in range(1, 10))
    )
    (found,) = cli.json("suggest", path, "--maximize", "--bounds", "x=1.0:9.0")["suggestions"]
    assert 3 < found["point"]["x"] < 7 and found["expected"] > 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--bounds", "haet=1:2"], "Did you mean 'heat'"),
        (["--bounds", "heat=9:2"], "lower bound of 'heat'"),
        (["--bounds", "heat=1,5:2"], "decimal point"),
        (["--bounds", "heat=100"], "NAME=LOW:HIGH"),
        (["--bounds", "heat"], "NAME=LOW:HIGH"),
        (["--bounds", "flour=1:2"], "holds categories"),
        (["--hold", "flour=ry"], "Did you mean 'rye'"),
        (["--target", "taste", "--bounds", "taste=1:2"], "is the result"),
        (["--target", "flour"], "'flour'"),
        (["--count", 0], "1 to 100"),
    ],
)
def test_a_wrong_request_is_refused(cli, write, bakes, options, message):
    assert message in cli.refusal("suggest", write("bakes.csv", *bakes), "--maximize", *options)


def test_an_empty_table_needs_bounds(cli, write):
    assert "Give --bounds" in cli.refusal("suggest", write("new.csv", "x,cost"), "--minimize")


def test_a_date_is_bounded_and_proposed_as_a_date(cli, write):
    lines = [f"2024-04-{day:02},{50 - (day - 17) ** 2 / 7:.2f}" for day in (1, 4, 9, 12, 21, 26, 30)]
    path = write("crops.csv", "sown,crop", *lines)
    (point,) = points(cli.json("suggest", path, "--maximize", "--bounds", "sown=2024-04-10:2024-04-25"))
    assert "2024-04-15" <= point["sown"] <= "2024-04-19" and len(point["sown"]) == 10
    assert "a date such as" in cli.refusal("suggest", path, "--maximize", "--bounds", "sown=19800:19830")
