import duckdb
import polars as pl
import pytest
import xxhash

from warehouse.hashing import hash_objects, hash_texts
from warehouse.workbench import compute


@pytest.mark.parametrize(
    ("sql", "inputs"),
    [
        ("select $a", {}),
        ("select $a", {"a": 1, "b": 2}),
        ("select 1", {"rows": pl.DataFrame({"a": [1]})}),
        ("reports/runs.sql", {}),
    ],
)
def test_nothing_is_bound_or_run_by_mistake(sql, inputs):
    with pytest.raises((duckdb.Error, TypeError)):
        compute(sql, **inputs)


def test_stored_hashes_are_xxh3():
    texts = ["", "ok", "退款 환불" * 99]
    for seed in (0, 2**31 + 1_000_002):
        expected = [xxhash.xxh3_64_intdigest(text.encode(), seed) for text in texts]
        assert hash_texts(pl.Series(texts), seed).to_list() == expected
    objects = [
        '{"a":1}',
        '{"n":null,"a":"1","e":""}',
        '{"a":1.0}',
        '{"a":"1.0"}',
        "{}",
        '{"n":null}',
    ]
    assert hash_objects(pl.Series(objects)).to_list() == [xxhash.xxh3_64_intdigest(b"a:1,")] * 4 + [
        0,
        0,
    ]


def test_the_rows_of_small_runs_share_their_blocks(mill):
    for number in range(12):
        mill("load", "t", mill.night(f"{number}.csv", 2, number))
    with mill.store() as store:
        groups = "select count(distinct row_group_id) from pragma_storage_info('record.run_starts')"
        assert store.execute(groups).fetchall()[0][0] <= 4
