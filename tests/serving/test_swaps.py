import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import mxbridge as mx
from export_cases import eventually, table_of

KEYS = np.arange(2000)


def export_constant(path, value, dim=8):
    mx.export(table_of(KEYS, np.full((len(KEYS), dim), value)), path, precision="int8")
    return path


def mappings(cache):
    return [line for line in Path("/proc/self/maps").read_text().splitlines() if str(cache.root) in line]


def test_reload_takes_a_new_file_of_any_shape_and_a_pin_stays(tmp_path):
    with mx.open_export(export_constant(tmp_path / "live", 1)) as served, served.pin() as pinned:
        table = served.table()
        assert not served.reload()
        assert table.lookup(5).tolist() == [1] * 8
        export_constant(tmp_path / "live", 2, dim=12)
        assert served.reload()
        assert table.lookup(5).tolist() == [2] * 12
        served.close()
        assert pinned.lookup(5).tolist() == [1] * 8


def test_the_old_rows_answer_until_a_slow_copy_over_the_live_file_is_whole(tmp_path):
    new, live = export_constant(tmp_path / "new", 2).read_bytes(), export_constant(tmp_path / "live", 1)
    with mx.open_export(live, watch=True) as served:
        with live.open("wb", buffering=0) as target:  # as cp does, this truncates the same inode
            for start in range(0, len(new), 5000):
                assert (served.lookup(KEYS) == 1).all()
                with pytest.raises(ValueError, match="truncated"):
                    served.reload()
                assert "truncated" in served.reload_failure
                target.write(new[start : start + 5000])
        eventually(lambda: (served.lookup(KEYS) == 2).all() and served.reload_failure is None)
        live.write_bytes(export_constant(tmp_path / "new", 3).read_bytes()[:-9].ljust(len(new), b"\xff"))
        eventually(lambda: "checksum" in str(served.reload_failure))
        live.unlink()
        with pytest.raises(FileNotFoundError):
            served.reload()
        assert (served.lookup(KEYS) == 2).all()


def test_100_swaps_under_4_threads_give_one_version_a_batch_and_leave_one_mapping(tmp_path, cache):
    files = [export_constant(tmp_path / str(value), value) for value in range(3)]
    (live := tmp_path / "live").write_bytes(files[0].read_bytes())
    done = threading.Event()

    def score():
        seen = set()
        while not done.is_set():
            rows = served.lookup_pooled(KEYS[:, None])
            assert rows.min() == rows.max()
            seen.add(rows[0, 0])
        return seen

    with mx.open_export(live) as served, ThreadPoolExecutor(4) as pool:
        scorers = [pool.submit(score) for _ in range(4)]
        try:
            for swap in range(1, 101):
                live.write_bytes(files[swap % 3].read_bytes())
                assert served.reload()
        finally:
            done.set()
        assert len(set().union(*(scorer.result() for scorer in scorers))) > 1
        eventually(lambda: len(mappings(cache)) == len(cache()) == 1)
    eventually(lambda: not mappings(cache) and not cache())


def test_another_process_maps_the_same_copy_and_starts_no_nd4j(tmp_path, cache, run_python):
    with mx.open_export(export_constant(tmp_path / "live", 1)):
        export_constant(tmp_path / "other", 2)
        (copy,) = cache()
        maps = run_python(
            """
            import mxbridge as mx
            served, unclosed = mx.open_export("live", watch=True), mx.open_export("other")
            assert served.lookup_pooled([[1, 2]]).tolist() == [[2] * 8]
            assert served.nearest([1] * 8, 2)[0].tolist() == [0, 1]
            print(open("/proc/self/maps").read())
            served.close()
            """,
            env={"MXBRIDGE_CACHE": str(cache.root)},
        ).stdout
        assert re.search(rf" {copy.stat().st_ino} +{re.escape(str(copy))}\n", maps)
        assert not re.search("libjnind4j|libnd4j|libjniopenblas", maps)
        assert cache() == [copy]


def test_copies_that_a_killed_process_left_are_replaced_or_deleted(tmp_path, cache):
    with mx.open_export(live := export_constant(tmp_path / "live", 1)):
        (copy,) = cache()
    copy.write_bytes(live.read_bytes()[:5000])
    copy.with_stem("0" * 32).write_bytes(b"left over")
    with mx.open_export(live) as served:
        assert cache() == [copy]
        copy.unlink()  # as a cleaner of temporary files may
        assert (served.lookup(KEYS) == 1).all()


def test_a_cache_that_others_can_write_to_is_refused(tmp_path, cache):
    mx.open_export(live := export_constant(tmp_path / "live", 1)).close()
    next(cache.root.iterdir()).chmod(0o777)
    with pytest.raises(OSError, match=r"this user's alone.*set MXBRIDGE_CACHE"):
        mx.open_export(live)
