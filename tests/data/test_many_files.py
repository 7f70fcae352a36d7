"""Folders, globs and partitions as one table."""

import gzip
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mxbridge._data.files import open_data
from mxbridge._data.mixing import MOST_OPEN_FILES, Reader, interleaved
from mxbridge._data.source import Block
from mxbridge._data.text.delimited import Dialect


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), name)
        else:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def columns_of(source, names=None):
    names = names or source.columns
    blocks = list(source.blocks([source.position(name) for name in names]))
    return {name: [value for each in blocks for value in each.array(at).to_pylist()] for at, name in enumerate(names)}


def read(names, wanted=(), only=None, **dialect):
    with open_data(names.split(), Dialect(**dialect), wanted) as source:
        return columns_of(source, only)


@pytest.mark.parametrize("names", ["logs", "logs/", "logs/*", "logs/day*.csv", "**/day?*.csv", "logs logs/day2.csv"])
def test_files_come_once_each_and_in_their_natural_order(names):
    write({f"logs/day{day}.csv": f"x,y\n{day},0\n" for day in (10, 2, 1)})
    assert read(names)["x"] == ["1", "2", "10"]


def test_names_keep_the_order_that_they_were_given_in():
    write({"a.csv": "x\n1\n", "b.csv": "x\n2\n"})
    assert read("b.csv a.csv") == {"x": ["2", "1"]}


@pytest.mark.parametrize("names", ["logs", "logs/*", "logs/**", "logs/_SUCCESS logs/_temporary logs/part-0.csv"])
def test_markers_and_hidden_files_are_passed_over(names):
    others = ["_SUCCESS", ".part-0.csv.crc", "part-0.crc", "_temporary/0/part-1.csv", ".git/x", "part-0.csv~", "~$a"]
    write({"logs/part-0.csv": "x\n1\n", **{f"logs/{name}": "x\n9\n" for name in others}})
    assert read(names) == {"x": ["1"]}


@pytest.mark.parametrize("name", ["_rows", ".rows.csv", "rows[1].csv", "run=3/rows.csv"])
def test_a_file_that_is_named_is_read_as_it_is(name):
    write({name: "x\n1\n", "rows1.csv": "x\n2\n"})
    assert read(name) == {"x": ["1"]}


def test_empty_parts_add_nothing():
    empty = {"x": pa.array([], pa.int64()), "y": pa.array([], pa.int64())}
    write({"d/0.csv": "", "d/1.csv": "x,y\n", "d/2.gz": gzip.compress(b""), "d/3.parquet": empty, "d/4": "x,y\n1,2\n"})
    assert read("d") == {"x": ["1"], "y": ["2"]}


def test_columns_are_matched_by_name_across_formats():
    write({"d/1.csv": "user_id,y\na,1\n", "d/2.csv": "Y;User Id\n2;b\n", "d/3": {"y": ["3"], "USER_ID": ["c"]}})
    assert read("d") == {"user_id": ["a", "b", "c"], "y": ["1", "2", "3"]}


@pytest.mark.parametrize(("lacking", "having"), [("1", "2"), ("2", "1")])
def test_a_column_that_a_file_lacks_can_only_be_left_out(lacking, having):
    write({f"d/{lacking}.csv": "x,y\n1,2\n", f"d/{having}.csv": "x,y,z\n1,2,3\n"})
    assert read("d", ["z"], only=["x"]) == {"x": ["1", "1"]}
    with pytest.raises(ValueError, match=f"d/{lacking}.csv: row 1: there is no column 'z', which d/{having}.csv has"):
        read("d", ["z"])


def test_partitions_are_columns_with_their_escapes_undone():
    places = ["a/b=c", "50% + 1", "Zürich", None, "007"]
    table = pa.table({"x": range(5), "the:place": places, "_day": [1, 1, 2, 2, 10]})
    pq.write_to_dataset(table, "logs", partition_cols=["_day", "the:place"])
    found = read("logs")
    assert sorted(zip(found["x"], found["the:place"], strict=True)) == list(enumerate(places))
    assert read("logs", only=["_day"]) == {"_day": ["1", "1", "2", "2", "10"]}


@pytest.mark.parametrize(
    ("names", "wanted", "columns"),
    [
        ("run=1/logs", [], ["x", "day", "hour"]),
        ("run=1/logs/day=*", [], ["x", "day", "hour"]),
        ("run=1/logs/day=1 run=1/logs/day=2", [], ["x", "day", "hour"]),
        ("run=1/logs/day=1", [], ["x", "hour"]),
        ("run=1/logs/day=1", ["Day"], ["x", "day", "hour"]),
        ("run=1/logs/day=1/hour=0/part.csv", ["hour"], ["x", "hour"]),
    ],
)
def test_a_partition_that_all_the_names_share_is_a_column_only_when_it_is_asked_for(names, wanted, columns):
    write({f"run=1/logs/day={day}/hour=0/part.csv": "x\n1\n" for day in (1, 2)})
    assert list(read(names, wanted)) == columns


def test_a_files_own_column_outranks_its_folder():
    write({"logs/day=1/a.csv": "x,day\n1,Monday\n", "logs/day=2/a.csv": "x\n2\n"})
    assert read("logs") == {"x": ["1", "2"], "day": ["Monday", "2"]}


def test_files_with_no_header_are_named_by_their_width_beside_their_partitions():
    write({"logs/day=1/a.csv": "a,b\n", "logs/day=2/a.csv": "c,d\n"})
    with open_data(["logs"], Dialect(header=False), ()) as source:
        assert source.columns == ["1", "2", "day"]
        source.name_by_width([["u", "v", "w"], ["u", "day", "v"]])
        assert columns_of(source) == {"u": ["a", "c"], "v": ["b", "d"], "day": ["1", "2"]}


@pytest.mark.parametrize(
    ("files", "names", "cause"),
    [
        ({"d/_SUCCESS": ""}, "d", "the folder holds no data files"),
        ({"d/a.csv": "x\n"}, "d/*.tsv", "no data file matches"),
        ({"d/a": "", "d/b": ""}, "d", "d: all 2 files are empty"),
        ({"d/a": "1,2\n", "d/b": "1,2,3\n"}, "d", "d/b: row 1: there are 3 unnamed columns, and d/a has 2"),
        ({"d/a": "1,2\n", "d/b": "1,2\n3,4\n5\n"}, "d", "d/b: row 3: expected 2 fields"),
        ({"d/a": {"x": [1]}, "d/_delta_log/0.json": "{}"}, "d", "this is a Delta table"),
    ],
)
def test_an_error_names_its_file(files, names, cause):
    write(files)
    with pytest.raises((ValueError, OSError), match=cause):
        read(names, header=False)


def test_links_that_go_round_in_a_circle_are_followed_once():
    write({"d/e/a.csv": "x\n1\n"})
    Path("d/e/up").symlink_to("..")
    assert read("d") == {"x": ["1"]}


def test_mixed_files_each_have_their_share_of_every_buffer_and_rows_keep_their_numbers():
    counts = {"a": 6000, "b": 3000, "c": 1000}
    write({f"d/{name}": "x,y\n" + "".join(f"{name},{row + 2:04}\n" for row in range(n)) for name, n in counts.items()})
    with open_data(["d"], Dialect(), ()) as source:
        names = columns_of(source.mixed(1000))["x"]
        for block in source.mixed(1000).blocks([0, 1]):
            assert f"d/{block.array(0)[-1]}: row {int(block.array(1)[-1].as_py())}:" in str(
                block.error(len(block) - 1, "")
            )
    assert Counter(names) == counts
    for start in range(0, 10_000, 1000):
        assert Counter(names[start : start + 1000]) == pytest.approx({"a": 600, "b": 300, "c": 100}, rel=0.2)


def test_only_a_few_of_many_files_are_open_at_once_and_the_last_days_do_not_come_last():
    now_open, most = set(), []

    def reader(day):
        def blocks():
            now_open.add(day)
            most.append(len(now_open))
            yield Block([pa.array([day] * 100)], str(day), int, 1)
            now_open.remove(day)

        return Reader(100, blocks)

    days = [day for each in interleaved(list(map(reader, range(200))), 1000) for day in each.array(0).to_pylist()]
    assert Counter(days) == dict.fromkeys(range(200), 100)
    assert max(most) == MOST_OPEN_FILES
    for start in range(0, len(days), 1000):
        assert sum(days[start : start + 1000]) / 1000 == pytest.approx(100, abs=12)
