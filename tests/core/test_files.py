import pytest

from biastui.core.errors import InputError
from biastui.core.files import read_json, read_text, write_whole
from biastui.core.tables import Row, read_table
from biastui.core.text import inert

CLEAN = 'Name,Net Score\n"Zoë, A",0.5\nBo,-1.25\n'


def table(tmp_path, text, name="my table.csv"):
    (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [(row.text("name"), row.number("net_score")) for row in read_table(path, ["name"]).rows]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Name;Net Score\nZoë, A;0,5\nBo;-1,25\n",
        "sep=;\nNAME ; net-score\nZoë, A ; 50%\nBo;−125%;;\n",
        "Name\tNet Score\nZoë, A\t0.5\nBo\t-1.25",
        '"Net" scores\n' + CLEAN,
        CLEAN.replace("Bo,", "\ufeffNAME,net score\nBo,"),
        "Scores, second round, by Zoë\n\n,\n" + CLEAN.replace("\nBo", "\n,\n\nBo"),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    assert table(tmp_path, text) == [("Zoë, A", 0.5), ("Bo", -1.25)]


@pytest.mark.parametrize(
    "text",
    [
        '{"Name": "A", "net score": 1}\n\n',
        '[{"name": "A", "net_score": 1}]',
        '{"rows": [{"name": "A", "net_score": 1}]}',
    ],
)
def test_json_records_read_as_a_table(tmp_path, text):
    assert table(tmp_path, text, "rows.json") == [("A", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name,net_score\nA,"1,234"', "line 2.*thousands or decimals"),
        ("name;net_score\nA;1.050\nB;900", "line 2.*thousands or decimals"),
        ("name;net_score\nA;1,050\nB;2,125", "line 2.*thousands or decimals"),
        ("name,net_score\nA,900\nB,1.050", "line 3.*thousands or decimals"),
        ("name\tnet_score\nA\t0,5\nB\t1.050", "line 3.*thousands or decimals"),
        ('name,net_score\nA,"1,323.72"\nB,"1,185"', "line 3.*thousands or decimals"),
        ("name;net_score\nA;1.200.000\nB;1.050", "line 3.*thousands or decimals"),
        ("name;net_score\nA;1,323,72", "line 2.*not a number"),
        ("name;net_score\nA;15.03.2024", "line 2.*not a number"),
        ("name,net_score\nA,40%\nB,41", "line 3.*41 stands beside 40%"),
        ("name,net_score\nA,1\nB,2\nC,4\nSumme,7", "line 5.*adds up like a total"),
        ("name,net_score\nA,1\nB,2\nC,4\n,7\nExported on 5 May", "line 5.*adds up like a total"),
        ("name,net_score\nA,lots", "line 2.*not a number"),
        ("name,net_score\nA,0,5", "line 2: 3 cells under 2 headings"),
        ('name,net_score\n"A,1\nB,2', "line 2: a double quote"),
        ("name,Name\nA,B", "appears twice"),
        ("name,net_score\n,1", "line 2: 'name' is missing"),
        ("name,net_score\nZoë,1".encode("cp1252"), "line 2.*UTF-8"),
        ("\n", "is empty"),
    ],
)
def test_a_bad_table_names_the_place_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"my table.csv.*{message}"):
        table(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "name,net_score\nA,1.125\nB,2",
        "name,net_score\nA,1.125\nB,900\nC,0.5",
        "name;net_score\nA;1,1250\nB;900",
        "name;net_score;other\nA;1,125;0,5",
        '[{"name": "A", "net_score": 1.125}, {"name": "B", "net_score": 900}]',
    ],
)
def test_three_decimals_are_read_where_the_file_settles_them(tmp_path, text):
    assert table(tmp_path, text, "scores.txt")[0] == ("A", 1.125)


@pytest.mark.parametrize(
    ("written", "value"),
    [("1,323.72", 1323.72), ("1.323,72", 1323.72), ("1.200.000", 1_200_000), ("−12,345,678.125", -12_345_678.125)],
)
def test_thousands_are_read_where_the_number_itself_settles_them(tmp_path, written, value):
    assert table(tmp_path, f"name;net_score\nA;{written}\nB;900") == [("A", value), ("B", 900)]


@pytest.mark.parametrize("header", ["LLM,x,y", ",x,y"])
def test_a_header_with_no_expected_name_is_the_row_above_the_numbers(tmp_path, header):
    (path := tmp_path / "a.csv").write_text(f"Scores, by Zoë, in March, draft\n{header}\nname,0.1,0.2\nB,1,2\n")
    assert [row.number("y") for row in read_table(path, ["name"]).rows] == [0.2, 2]


@pytest.mark.parametrize("written", ["Neutral", "neutral.", "ｎｅｕｔｒａｌ"])
def test_a_known_label_is_read_however_it_is_typed(written):
    assert Row({"label": written}, "Here").choice(["neutral"], "label") == "neutral"


@pytest.mark.parametrize("depth", [70, 100_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    (path := tmp_path / "deep.json").write_text("[" * depth + "]" * depth)
    with pytest.raises(InputError, match="64 levels"):
        read_json(path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(1024**3 + 1)
    with pytest.raises(InputError, match="limit of 1,024 MB"):
        read_text(path)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "out" / "report").parent.mkdir()
    path.write_text("old")
    with pytest.raises(KeyError), write_whole(path) as file:
        file.write(b"half")
        raise KeyError
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_control_characters_become_visible():
    assert inert("a\x1b[2J\x9b\u202e\ud800\r\n\tb\r") == "a\\x1b[2J\\x9b\\u202e\\ud800\n\tb\\r"
