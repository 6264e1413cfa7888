"""Geometry for the report's SVG. The browser draws the labels, in whatever script."""

from dataclasses import dataclass
from math import ceil, floor, log10

import polars as pl

WIDTH, HEIGHT = 420, 200
_MOST_CLASSES = 200


@dataclass(frozen=True)
class Line:
    name: str
    x: pl.Series
    y: pl.Series
    guide: bool = False


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    percent: bool

    @classmethod
    def over(cls, values: list[float], percent: bool) -> "Axis":
        """About five round ticks that take in all the values."""
        low, high = min(values), max(values)
        rough = (high - low or abs(high) or 1) / 5
        unit = 10 ** floor(log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        if not percent and all(value == int(value) for value in values):
            step = max(step, 1)
        first, last = floor(low / step + 1e-9), ceil(high / step - 1e-9)
        return cls([step * n for n in range(min(first, last - 1), last + 1)], percent)

    def share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def label(self, tick: float) -> str:
        return f"{100 * tick:.4g}%" if self.percent else f"{tick:,.10g}"


class Chart:
    def __init__(self, title: str, x_title: str, lines: list[Line], percent: str = "") -> None:
        """`percent` names the axes that show shares: x, y or both."""
        self.title, self.x_title, self.lines = title, x_title, lines
        self.x = Axis.over([x for line in lines for x in line.x], "x" in percent)
        self.y = Axis.over([y for line in lines for y in line.y], "y" in percent)

    def points(self, line: Line) -> list[tuple[float, float]]:
        return [(self.left(x), self.top(y)) for x, y in zip(line.x, line.y, strict=True)]

    def left(self, x: float) -> float:
        return round(WIDTH * self.x.share(x), 1)

    def top(self, y: float) -> float:
        return round(HEIGHT * (1 - self.y.share(y)), 1)


@dataclass(frozen=True)
class HeatMap:
    labels: list[str]
    # label, predicted, count, its share of the label's rows, and the row and column it stands in.
    cells: list[dict[str, object]]
    left_out: int


def heat_map(confusion: pl.DataFrame) -> HeatMap:
    """Classes that get mixed up stand side by side, so that trouble shows as blocks."""
    cells = confusion.with_columns(
        share=pl.col("count") / pl.col("count").sum().over("label")
    ).drop_nulls()
    groups = {label: [label] for label in sorted({*cells["label"], *cells["predicted"]})}
    for label, predicted in (
        cells.sort("count", "label", "predicted", descending=True)
        .select("label", "predicted")
        .iter_rows()
    ):
        one, other = groups[label], groups[predicted]
        if one is not other and len(one) + len(other) <= 8:
            one += other
            groups.update(dict.fromkeys(other, one))
    ordered = list(
        dict.fromkeys(
            label for group in sorted(groups.values(), key=len, reverse=True) for label in group
        )
    )
    places = {label: place for place, label in enumerate(ordered[:_MOST_CLASSES])}
    placed = [
        cell | {"row": places[cell["label"]], "column": places[cell["predicted"]]}
        for cell in cells.to_dicts()
        if cell["label"] in places and cell["predicted"] in places
    ]
    return HeatMap(list(places), placed, len(ordered) - len(places))
