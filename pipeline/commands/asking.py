"""sql, status, models, report and explain: questions, answered from the published copy."""

import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import console, print_json, print_table, say, warn
from pipeline.commands.options import AnyTask, AsJson, ModelId, Task
from pipeline.terminal import inert
from warehouse.wording import counted

if TYPE_CHECKING:
    from pipeline.report.explain import Explanation, Reasons

_TABLE_ROWS = 1000
_SPANS = 8
_VALUES = 20


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    JSONL = "jsonl"


def sql(
    warehouse: Warehouse,
    query: Annotated[
        str, Argument(help="One SELECT, or - to read it from standard input.", show_default=False)
    ],
    format: Annotated[
        Format | None, Option(help="Default: table, or by the ending of --output.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="A .csv, .json, .jsonl or .parquet file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Ask the warehouse a question. It cannot change anything."""
    query = sys.stdin.read() if query == "-" else query
    named = None if format == Format.TABLE else format
    if as_json:
        named = Format.JSON
    if output:
        say(f"Wrote {counted(warehouse.write_sql(query, output, named), 'row')} to {output}.")
    elif named:
        sys.stdout.flush()
        warehouse.write_sql(query, sys.stdout.buffer, named)
    else:
        _show_first_rows(warehouse, query)


def _show_first_rows(warehouse: Warehouse, query: str) -> None:
    with closing(warehouse.sql_batches(query, keep_times=False)) as batches:
        rows = next(batches)
        while len(rows) <= _TABLE_ROWS and (more := next(batches, None)) is not None:
            rows = rows.vstack(more)
    print_table(rows.head(_TABLE_ROWS), exact=True)
    if len(rows) > _TABLE_ROWS:
        warn(
            f"Only the first {_TABLE_ROWS:,} rows are shown. "
            "--format csv or --output gives them all."
        )


def status(warehouse: Warehouse, task: AnyTask = None, as_json: AsJson = False) -> None:
    """Show the tasks, the latest nights and the latest runs."""
    result = warehouse.status(task)
    if as_json:
        return print_json(result)
    say(f"Warehouse: {result.warehouse}")
    for title, rows in (("Tasks", result.tasks), ("Nights", result.nights), ("Runs", result.runs)):
        if len(rows):
            print_table(rows, title)


def models(warehouse: Warehouse, task: AnyTask = None, as_json: AsJson = False) -> None:
    """List the models and their figures."""
    rows = warehouse.models(task)
    if as_json:
        print_json(rows)
    elif len(rows):
        print_table(rows)
    else:
        say("There is no model yet.")


def report(
    warehouse: Warehouse,
    task: Task,
    output: Annotated[Path, Option(metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    model: ModelId = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="Add figures by one of the input's other columns.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write one HTML page about a model."""
    result = warehouse.task(task).report(output, model=model, by=by)
    if as_json:
        return print_json(result)
    if result.by is not None:
        print_table(result.by.head(_VALUES), f"By {by}, the commonest values")
    say(f"Wrote the report on model {result.model_id} to {output}.")


def explain(
    warehouse: Warehouse,
    task: Task,
    doc: Annotated[str | None, Option(metavar="ID", help="A document's doc_id.")] = None,
    text: Annotated[str | None, Option(help="Any text. It is not stored.")] = None,
    model: ModelId = None,
    as_json: AsJson = False,
) -> None:
    """Show why a text gets its label."""
    result = warehouse.task(task).explain(text, doc=doc, model=model)
    if as_json:
        return print_json(result)
    if result.predicted is None:
        return say(f"No evidence: the text holds no term that model {result.model_id} knows.")
    say(
        f"{result.predicted}, confidence {result.confidence:.3f}, "
        f"status {result.status} (model {result.model_id}, {result.stage})"
    )
    for reasons in result.reasons:
        _show_reasons(result, reasons)
    if len(result.runners_up):
        print_table(result.runners_up, "Runners-up")


def _show_reasons(result: "Explanation", reasons: "Reasons") -> None:
    from rich.text import Text

    ranked = sorted(reasons.spans, key=lambda span: -span.weight)
    toward = [span for span in ranked if span.weight > 0][:_SPANS]
    away = [span for span in reversed(ranked) if span.weight < 0][:_SPANS]
    marked, cursor = Text(), 0
    for span in sorted(toward + away, key=lambda span: span.start):
        marked.append(inert(result.text[cursor : span.start]))
        sign, colour = ("+", "bold green") if span.weight > 0 else ("-", "bold red")
        marked.append(f"[{sign}{inert(span.text)}]", colour)
        cursor = span.end
    say()
    console().print(marked.append(inert(result.text[cursor:])))
    say()
    for heading, spans in (("Toward", toward), ("Away from", away)):
        say(
            f"{heading} {reasons.label}: "
            + (", ".join(f"{s.text} {s.weight:+.2f}" for s in spans) or "nothing notable")
        )
    if reasons.bias is None:
        say("Each figure is how far the label's log-odds fall when that piece is deleted.")
    else:
        say(
            f"Score {reasons.score:.3f} = terms {reasons.score - reasons.bias:+.3f}, "
            f"bias {reasons.bias:+.3f}. --json lists every term."
        )
