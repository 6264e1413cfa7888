"""How answers are laid out beside the rows that they are for, in `score` and `predict` alike."""

from collections.abc import Iterable

import polars as pl

from pipeline.read.fields import as_text


def common_schema(schemas: Iterable[pl.Schema]) -> pl.Schema:
    """Files, and even the batches of one JSON file, may differ in their columns."""
    kinds: dict[str, set[pl.DataType]] = {}
    for schema in schemas:
        for name, kind in schema.items():
            kinds.setdefault(name, set()).add(kind)
    return pl.Schema({name: _common_type(found) for name, found in kinds.items()})


def conformed(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    columns = []
    for name, kind in schema.items():
        if name not in rows:
            columns.append(pl.repeat(None, len(rows), dtype=kind, eager=True).alias(name))
        elif kind == pl.String:
            columns.append(as_text(rows[name]))
        else:
            columns.append(rows[name].cast(kind))
    return pl.DataFrame(columns)


def side_by_side(theirs: pl.DataFrame, ours: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([*theirs.rename(giving_way(theirs.columns, ours.columns)), *ours])


def giving_way(theirs: list[str], ours: list[str]) -> dict[str, str]:
    """Programs rely on our columns' names, so it is an input's own `status` that is renamed."""
    renamed, taken = {}, {*theirs, *ours}
    for name in set(theirs) & set(ours):
        renamed[name] = f"input_{name}"
        while renamed[name] in taken:
            renamed[name] = f"input_{renamed[name]}"
    return renamed


def with_top(answers: pl.DataFrame, top: pl.DataFrame, count: int, on: list[str]) -> pl.DataFrame:
    """Add `label_1`, `probability_1` and so on, from rows that each have one rank."""
    for rank in range(1, count + 1):
        names = {"label": f"label_{rank}", "probability": f"probability_{rank}"}
        ranked = top.filter(rank=rank).select(*on, *names).rename(names)
        answers = answers.join(ranked, on=on, how="left", maintain_order="left")
    return answers


def _common_type(kinds: set[pl.DataType]) -> pl.DataType:
    if len(kinds) == 1:
        return next(iter(kinds))
    return pl.Float64() if all(kind.is_numeric() for kind in kinds) else pl.String()
