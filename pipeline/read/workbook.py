"""Excel workbooks."""

import fastexcel
import polars as pl

from pipeline.read.header import column_names, drop_filler, find_header
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Table, lines_from
from warehouse.errors import UserError


def read(source: Source, options: ReadOptions) -> Table:
    try:
        sheet, cells = _sheet(source, options.sheet)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"{source.name} is not a workbook that can be read: {cause}") from None
    header = find_header([list(row) for row in cells.head(1000).iter_rows()], options)
    rows = cells[header.start :]
    rows.columns = column_names(header.cells, rows.width)
    batch = Batch(rows, lines_from(header.start + 1, len(rows)))
    if rows.width == 1:
        batch = batch.filter(rows.to_series() != "")
    reading: dict[str, str | int | bool] = {"sheet": sheet, "header_line": header.start}
    return Table(iter([drop_filler(batch, header.cells)]), reading, named=bool(header.cells))


def _sheet(source: Source, wanted: str | None) -> tuple[str, pl.DataFrame]:
    book = fastexcel.read_excel(source.file.read_bytes())
    if wanted is not None and wanted not in book.sheet_names:
        raise UserError(
            f'{source.name} has no sheet called "{wanted}". It has: {", ".join(book.sheet_names)}.'
        )
    # Every cell is read as text: a guessed type turns a late text cell into a null.
    sheets = [
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        for name in ([wanted] if wanted else book.sheet_names)
    ]
    filled = [s for s in sheets if s.height and s.width and (wanted or s.visible == "visible")]
    if not filled:
        raise UserError(f"{source.name} is empty.")
    if len(filled) > 1:
        names = ", ".join(sheet.name for sheet in filled)
        raise UserError(f"{source.name} has several sheets: {names}.\nChoose one with --sheet.")
    return filled[0].name, filled[0].to_polars().fill_null("")
