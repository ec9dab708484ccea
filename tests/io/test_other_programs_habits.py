"""Tables as statistical offices, survey tools and other workbenches write them."""

import pytest

import lionworkbench as lw
from tests.io.cells import column, noted, rows


@pytest.mark.parametrize(
    "text",
    [
        "land,2010,2011,2012\nA,5,6,7\nB,10,20,30\nC,1,2,3\n",
        "land,code,2020,2015,2010\nA,AA,5.5,4.5,3.5\nB,BB,9,8,7\n",
        "land,2020,2021\nA,1500,1600\nB,170,180\n",
        "land,2019,2020,2021\nA,1990,2000,2010\nB,1995,2001,2003\n",
        "land,2020\nA,5.5\nB,7\nC,9\n",
        "2010,2011,2012\n1950,2000,2100\n5,6,7\n",
        ",2010,2011,2012\nA,5,6,7\nB,10,20,30\n",
    ],
)
def test_years_are_a_header(loaded, text):
    reading = loaded(text)
    assert (reading.data.names[-1], len(reading.data)) == (text.split("\n")[0][-4:], text.count("\n") - 1)
    assert not reading.doubts


@pytest.mark.parametrize(
    "text",
    ["Al,1990,2004\nBo,1985,1999\nCy,1970,2001\n", "van,2000\ncar,1350\nbus,9000\n", "a,2010\na,7\nb,9\n"],
)
def test_years_in_a_row_of_data_are_no_header(table, text):
    assert len(table(text)) == 3


@pytest.mark.parametrize(
    "text",
    [
        "'name','size','town'\n'O''Neil','1.5','Rome, Lazio'\n'say \"no\"','2','Oslo'\n",
        "name,size,town\n'O\\'Neil',1.5,'Rome, Lazio'\n'say \"no\"',2,Oslo\n",
        "'name'; 'size'; 'town'\r\n'O'Neil'; 1,5; 'Rome, Lazio'\r\n'say \"no\"'; 2; 'Oslo'\r\n",
        "'name' 'size' 'town'\n'O''Neil' 1.5 'Rome, Lazio'\n'say \"no\"' 2 'Oslo'\n",
    ],
)
def test_single_quotes_enclose_fields(table, text):
    data = table(text)
    assert data.names == ("name", "size", "town")
    assert rows(data) == [["O'Neil", 1.5, "Rome, Lazio"], ['say "no"', 2, "Oslo"]]


def test_apostrophes_are_no_quotes(table):
    cells = [["'tis", "dogs'"], ["'90s", "5'"], ["'em", "rock"], ["Al's", "x"]]
    assert rows(table("a,b\n" + "".join(",".join(row) + "\n" for row in cells))) == cells


@pytest.mark.parametrize(
    "text",
    [
        "a;b;;,,,\n1,5;2;;\n2,5;4;;,\n3,5;7;;,,\n;;;,,,\n",
        "a;b\n1,5;2;,,\n2,5;4;\n3,5;7;\n",
        "a;b;,,\n1,5;2;\n2,5;4;\n3,5;7;\n",
        "a;b,,\n1,5;2,\n2,5;4,\n3,5;7,\n",
        "a,b;;;\n1.5,2;;;\n2.5,4;;;\n3.5,7;;;\n",
        "a\tb,,\n1.5\t2,,\n2.5\t4,,\n3.5\t7,,\n",
    ],
)
def test_stray_separators_make_no_column(table, text):
    data = table(text)
    assert (data.names, rows(data), data.target.name) == (("a", "b"), [[1.5, 2], [2.5, 4], [3.5, 7]], "b")


@pytest.mark.parametrize("mark", [":", ".", "..", "...", "-", "–"])
def test_a_sign_among_numbers_is_a_gap(table, mark):
    data = table(f"v,day,y\n{mark},2024-01-05,a\n−3.5,{mark},b\n7,2024-01-07,a\n", header=True)
    assert rows(data) == [[None, "2024-01-05", "a"], [-3.5, None, "b"], [7, "2024-01-07", "a"]]
    assert noted(data, f"'{mark}' as missing")


def test_a_dot_is_a_gap_among_words_too_but_a_dash_is_a_level(table):
    data = table("v,sex,test\n1,f,+\n.,.,-\n-,m,-\n4,f,+\n")
    assert rows(data)[1:3] == [[None, None, "-"], [None, "m", "-"]]


def test_flags_after_values_are_dropped_but_units_are_kept(table):
    data = table("geo\t2021\t2022\tlength\nAA\t:\t9.5 p\t5 m\nBB\t10.4 bd\t: c\t6 m\nCC\t7\t3 e\t:\n")
    assert rows(data) == [["AA", None, 9.5, 5], ["BB", 10.4, None, 6], ["CC", 7, 3, None]]
    assert data.column("length").convention.unit == "m"


def test_numbered_sections_stay_apart_but_sloppy_decimals_are_numbers(table):
    data = table("part,size,y\n1.1,2.5,a\n1.10,2.50,b\n1.2,3.75,a\n")
    assert rows(data) == [["1.1", 2.5, "a"], ["1.10", 2.5, "b"], ["1.2", 3.75, "a"]]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_class_such_as_1_10_comes_back_as_written(table, tmp_path, suffix):
    data = table("x,version\n" + "1.5,1.10\n2.5,2.30\n" * 3, task="classification")
    lw.write_dataset(tmp_path / f"t{suffix}", data)
    assert lw.read(tmp_path / f"t{suffix}", task="classification").classes == ("1.10", "2.30")


def test_a_late_1_10_beside_the_predictions_stays_as_written(table):
    text = "x,part,lot\n" + "".join(f"{i}.5,{i}.25,{i}\n" for i in range(90_000)) + "1.5,1.10,2.50\n"
    text += "".join(f"{i}.5,{i}.25,{i}\n" for i in range(2000))
    data = table(text, like=table("x,y\n1.5,a\n2.5,b\n").schema)
    assert rows(data.take(slice(90_000, 90_001))) == [[1.5, "1.10", "2.50"]]


@pytest.mark.parametrize(
    ("pattern", "text", "moment"),
    [
        ("EEE MMM dd HH:mm:ss z yyyy", "Wed Jul 04 12:08:56 PDT 2001", "2001-07-04T19:08:56"),
        ("EEE, d MMM yyyy HH:mm:ss Z", "Wed, 4 Jul 2001 12:08:56 -0700", "2001-07-04T19:08:56"),
        ("dd/MM/yyyy HH:mm z", "04/07/2001 12:08 GMT+05:30", "2001-07-04T06:38:00"),
        ("yyMMddHHmmssZ", "010704120856-0700", "2001-07-04T19:08:56"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2001-07-04T12:08:56.235Z", "2001-07-04T12:08:56.235"),
        ("EEEE, MMMM d, ''yy 'at' h:mm a", "Wednesday, July 4, '01 at 12:08 AM", "2001-07-04T00:08:00"),
        ("yyyy.DDD", "2001.185", "2001-07-04"),
    ],
)
def test_arff_dates_follow_their_pattern(table, pattern, text, moment):
    data = table(f'@relation r\n@attribute t date "{pattern}"\n@attribute y real\n@data\n"{text}",1\n?,2\n')
    assert column(data, "t") == [moment, None]


@pytest.mark.parametrize(
    "header",
    [
        "kind\ttag\tlegs\tmass\n\t\t\t\nclass\tmeta\t\tignore\n",
        "kind\ttag\tlegs\tmass\nd\td\tc\tc\nc\tclass meta\tunit=n\tw\n",
        "kind\ttag\tlegs\tmass\nstring\ttext\tc\tbasket\nclass\n",
        "Dc#kind\tSm#tag\tC#legs\ti#mass\n",
    ],
)
def test_orange_flags_in_any_order_and_without_kinds(table, header):
    data = table(header + "cat\tx\t4\t3.5\nhen\ty\t2\t1.5\n")
    assert (data.target.name, data.schema.feature_names, len(data)) == ("kind", ("legs",), 2)


ANSWERS = "".join(
    f"R_{i},{20 + i},{'yes' if i % 2 else 'no'},{['red', 'blue', 'green'][i % 3]}\n" for i in range(12)
)
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{i}""}}"' for i in range(4))


@pytest.mark.parametrize(
    "header",
    [
        f"ResponseId,Q1,Q2,Q3\nResponse ID,How old are you?,Happy?,Pick a colour\n{IMPORT_IDS}\n",
        "ResponseId,Q1,Q2,Q3\nResponse ID,How old are you?,Are you happy?,Pick a colour\n",
        "Respondent ID,Your age?,Are you happy?,Pick a colour\n,Open-Ended Response,Response,Response\n",
    ],
)
@pytest.mark.parametrize("numbers", [True, False])
def test_a_surveys_further_header_rows_are_no_answers(table, header, numbers):
    data = table(
        header + (ANSWERS if numbers else ANSWERS.replace(",2", ",about 2").replace(",3", ",about 3"))
    )
    assert (len(data), rows(data)[0]) == (12, ["R_0", 20 if numbers else "about 20", "no", "red"])


def test_a_row_of_units_with_dashes_under_the_counts_is_skipped(tmp_path):
    rows = "".join(f"{'ab'[n % 2]},{n % 5},{n}.5,{2 * n}.25\n" for n in range(30))
    (tmp_path / "units.csv").write_text("plan,calls,fee,usage\n,-,$,gb\n" + rows)
    data = lw.read(tmp_path / "units.csv")
    assert len(data) == 30 and data.values("fee")[0] == 0.5 and data.values("usage")[1] == 2.25


def test_a_name_with_spaces_for_underscores_is_the_same_column(tmp_path):
    rows = "".join(f"{n}.5,{n % 7},{3 * n}.25\n" for n in range(30))
    (tmp_path / "old.csv").write_text("monthly_fee,support_calls,y\n" + rows)
    (tmp_path / "new.csv").write_text("Monthly Fee,Support Calls,y\n" + rows)
    data = lw.read(tmp_path / "old.csv")
    model = lw.Ridge().fit(data)
    answers = model.predict(lw.read(tmp_path / "new.csv", like=model)).estimates
    assert answers.tolist() == model.predict(data).estimates.tolist()
