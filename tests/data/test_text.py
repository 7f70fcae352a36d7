"""Text files as people save them give the values of a clean one, and broken ones name their row."""

import bz2
import csv
import gzip
import io
import lzma
import random

import pytest

from mxbridge._data.files import open_file
from mxbridge._data.text import lines
from mxbridge._data.text.delimited import Dialect
from mxbridge._models.rows import Column, Rows

CLEAN = 'user,city,click\n007,Zürich,1\n42,"Graz, Süd",0\n9007199254740993,,1\n'
ROWS = [["007", "Zürich", "1"], ["42", "Graz, Süd", "0"], ["9007199254740993", "", "1"]]
SEMICOLONS = "user;city;click\n007;Zürich;1\n42;Graz, Süd;0\n9007199254740993;;1\n"
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture(params=[None, 16], ids=["one block", "many blocks"])
def block_size(request, monkeypatch):
    """Small reads put a block's end inside every quote, character and line end."""
    if request.param:
        monkeypatch.setattr(lines, "READ_BYTES", request.param)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, wanted=("click",), **dialect):
        (tmp_path / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_file("data.csv", Dialect(**dialect), wanted)

    return save


def rows_of(opened, names=("user", "city", "click")):
    with opened as source:
        blocks = source.blocks([source.position(name) for name in names])
        columns = ([block.array(at).to_pylist() for at in range(len(names))] for block in blocks)
        return [[value.strip() for value in row] for block in columns for row in zip(*block, strict=True)]


def numbers_of(opened):
    with opened as source:
        chunks = Rows(source, [Column("x", position=source.position("x"), kind="curve")]).chunks()
        return [value for chunk in chunks for value in chunk.rows.cells.view(float)[:, 0]]


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "pipes": SEMICOLONS.replace(";", "|"),
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
    "gzip of UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "lines of spaces": CLEAN.replace("\n", "\n   \n"),
    "a title": "Clicks in May\n" + CLEAN,
    "a title that is the label's name": "Click\n\n" + CLEAN,
    "a title with commas": "Report, click, May, 2024\n" + SEMICOLONS,
    "a padded title": "Clicks,,\n,,\n" + CLEAN,
    "a title as wide as the table": "Clicks, May, 2024\n\n" + CLEAN,
    "comments": "# exported, by, us\n# twice\n" + CLEAN,
    "spaces round fields": ' user , city , click \n007 , Zürich, 1\n 42, "Graz, Süd" , 0\n9007199254740993, , 1\n',
    "capitals": HEADER.upper() + "\n" + BODY,
    "all quoted": '"user","city","click"\n' + "".join('"' + '","'.join(row) + '"\n' for row in ROWS),
    "a separator after every line": CLEAN.replace("\n", ",\n"),
    "a separator after the header": HEADER + ",\n" + BODY,
    "a separator after the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "a pandas index": "," + HEADER + "\n" + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.splitlines())),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_gives_the_same_values_however_it_was_saved(saved, block_size, form):
    assert rows_of(saved(SAVED_AS[form])) == ROWS


@pytest.mark.parametrize("content", [BODY, SEMICOLONS.split("\n", 1)[1], "A title\n" + BODY])
def test_columns_with_no_header_are_numbered_from_1(saved, content):
    assert rows_of(saved(content, header=False), "123") == ROWS


def test_a_value_equal_to_the_labels_name_is_not_taken_for_the_header(saved):
    assert rows_of(saved(",user,click\n0,a,view\n1,b,click\n"), ["click"]) == [["view"], ["click"]]


def test_quotes_inside_a_value_are_text(saved, block_size):
    content = 'city\tclick\n5" disk\t1\n"Blue" Note\t0\nlast"\t1\n'
    assert rows_of(saved(content), ["city"]) == [['5" disk'], ['"Blue" Note'], ['last"']]


def test_a_named_encoding_is_used(saved):
    assert rows_of(saved("city,click\nМосква,1\n".encode("cp1251"), encoding="cp1251"), ["city"]) == [["Москва"]]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_pythons_csv_module_writes_is_read_back(saved, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(lines, "READ_BYTES", chance.choice([16, 50, 1000]))
    rows = [["".join(chance.choices('ab é,;\t"\n', k=chance.randrange(6))) for _ in range(3)] for _ in range(40)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=chance.choice(",;\t"), quoting=chance.choice([csv.QUOTE_ALL, 0]))
    writer.writerows([["user", "city", "click"], *rows])
    assert rows_of(saved(text.getvalue())) == [[value.strip() for value in row] for row in rows]


BROKEN = {
    "a short row": (CLEAN + "\n1,2\n", "row 6: expected 3 fields, found 2"),
    "a long row": (CLEAN + "1,a,b,0\n", "row 5: expected 3 fields, found 4: put quotes round"),
    "a row after a quoted line break": (CLEAN + '1,"a\nb",0\n1\n', "row 7: expected 3"),
    "a row under a title": ("Title\r\n\r\n" + CLEAN + "1\r\n", "row 7: expected 3"),
    "an open quote": (CLEAN + '1,"a,0\n2,b,1\n', "row 5: a quote is still open at the end"),
    "an open quote before a sound one": (CLEAN + '1,"a,0\n2,"b",1\n', "row 5: a quote opens a field"),
    "damaged UTF-8": (CLEAN.encode() + b"1,\xff,0\n", "row 5: byte 0xFF is not UTF-8"),
    "damaged UTF-16": (CLEAN.encode("utf-16") + b"a", "row 5: the text is not valid utf-16"),
    "half a gzip file": (gzip.compress(CLEAN.encode())[:-10], r"row \d: the file is cut short"),
    "nothing": ("", "the file is empty"),
    "a workbook": (b"PK\x03\x04" + bytes(99), "this is a zip archive or an Excel workbook"),
    "binary data": (bytes(range(256)) * 4, "this is neither text nor Parquet"),
    "half a Parquet file": (b"PAR1\x15\x04" + bytes(99), "the Parquet file is cut short"),
    "a misspelt name": (CLEAN.replace("click", "clicks"), "row 1: there is no column 'click': did you mean 'clicks'"),
    "a name twice": ("user,city,click,Click\n1,2,3,4\n", "row 1: columns 3 and 4 are both 'click'"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_named_with_its_row_and_the_cause(saved, block_size, fault):
    content, message = BROKEN[fault]
    with pytest.raises(ValueError, match=f"^data.csv: {message}"):
        rows_of(saved(content))


def test_a_separator_that_cannot_be_told_is_asked_for(saved):
    with pytest.raises(ValueError, match="row 1: both commas and semicolons"):
        rows_of(saved("a;b,1\nc;d,0\n", header=False), "12")
    assert rows_of(saved("a;b,1\nc;d,0\n", header=False, separator=","), "12") == [["a;b", "1"], ["c;d", "0"]]


def test_a_line_may_have_one_mebibyte_and_no_more(saved):
    value = "x" * (2**20 - 4)
    assert rows_of(saved(f"{CLEAN}1,{value},0\n"))[-1] == ["1", value, "0"]
    with pytest.raises(ValueError, match="row 5: the line is longer than the limit of 1,048,576 bytes"):
        rows_of(saved(f"{CLEAN}1,{value}x,0\n"))


def test_an_open_quote_does_not_swallow_a_large_file(saved):
    with pytest.raises(ValueError, match="row 5: a quote is still open after 1,048,576 bytes"):
        rows_of(saved(CLEAN + '1,"a,0\n' + "2,b,1\n" * 500_000))


def test_a_file_may_have_4096_columns_and_no_more(saved):
    names = ",".join(f"c{number}" for number in range(4095))
    assert rows_of(saved(f"{names},click\n{names},1\n"), ["c4094"]) == [["c4094"]]
    with pytest.raises(ValueError, match="row 1: there are 4,097 columns, and the limit is 4,096"):
        rows_of(saved(f"{names},more,click\n"))


@pytest.mark.parametrize(
    ("separator", "texts", "expected"),
    [
        (",", ["1.5", "-2e3", " 7 ", ".5", "+1"], [1.5, -2000, 7, 0.5, 1]),
        (",", ["1.234"], [1.234]),
        (",", ['"1,5"', '"1,234"'], [1.5, 1.234]),
        (",", ['"1,234.5"', '"2,000"'], [1234.5, 2000]),
        (";", ["1,5", "−2,25", "3"], [1.5, -2.25, 3]),
        (";", ["1,234"], [1.234]),
        (";", ["1.234,5", "2.000", "3\u00a0000"], [1234.5, 2000, 3000]),
        (";", ["1.5", "1.234"], [1.5, 1.234]),
        ("\t", ["0,125"], [0.125]),
        (",", ["", "?", "NA", "n/a", "NaN", "NULL", "1"], [float("nan")] * 6 + [1]),
    ],
)
def test_numbers_take_the_decimal_mark_that_explains_them(saved, block_size, separator, texts, expected):
    content = "".join(f"{text}{separator}1\n" for text in texts)
    assert numbers_of(saved(f"x{separator}click\n{content}")) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;click\n7;1\n1.234;1\n", "row 3: the point of '1.234' in column 'x' could mark decimals or thousands"),
        ('x,click\n"1,234",1\n', "row 2: the comma of '1,234' in column 'x' could mark"),
        ("x;click\n1,5;1\n\n2.5;1\n", "row 4: '2.5' in column 'x' has a decimal point, and other numbers do not"),
        ("x,click\n1.5,1\nabout 3,1\n", "row 3: 'about 3' in column 'x' is not a number"),
        ("x,click\n1,1\ninf,1\n", "row 3: inf in column 'x' is beyond the limit"),
    ],
)
def test_a_doubtful_number_is_refused(saved, block_size, content, message):
    with pytest.raises(ValueError, match=message):
        numbers_of(saved(content))


def test_the_decimal_mark_can_be_given(saved):
    assert numbers_of(saved("x;click\n1.234;1\n", decimal=",")) == [1234]
    assert numbers_of(saved("x;click\n1.234;1\n", decimal=".")) == [1.234]
