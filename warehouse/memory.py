"""How much memory DuckDB may use on the store, which is what bounds that of a big load.

Past its limit DuckDB spills to the disk, but it always holds 2,048 neighbouring rows whole, several
times over. So the limit grows with the longest rows that the store has.
"""

import polars as pl

from warehouse.database import Database

BASE_BYTES = 512_000_000
# 2,048 rows of this size fit well within the base.
SHORT_ROW_BYTES = 32 * 1024
_COPIES = 3


def set_limit(database: Database) -> None:
    longest = "from long_rows order by bytes desc limit 2048"
    held = database.value(f"select coalesce(sum(bytes), 0)::bigint from ({longest})")
    database.execute(f"set memory_limit = '{BASE_BYTES + _COPIES * held}B'")


def make_room(database: Database, rows: pl.DataFrame) -> None:
    """Raise the limit, for good, if these rows need it."""
    if pl.String not in rows.dtypes:
        return
    sizes = rows.select(bytes=pl.sum_horizontal(pl.col(pl.String).str.len_bytes()))
    if len(long := sizes.filter(pl.col("bytes") > SHORT_ROW_BYTES)):
        database.execute("insert into long_rows from sizes", sizes=long)
        set_limit(database)
