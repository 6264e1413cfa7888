"""Excel workbooks."""

from collections import defaultdict

import fastexcel
import polars as pl

from pipeline.read.header import Rows, column_names, drop_filler, find_header, named_header
from pipeline.read.options import ReadOptions
from pipeline.read.sheet_cells import Cell, Sheet, inspect_sheets
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Reading, Table, lines_from
from warehouse.errors import UserError
from warehouse.wording import option


def read(source: Source, options: ReadOptions) -> Table:
    inspected = inspect_sheets(source, options.sheet)
    try:
        loaded, cells, others = _sheet(source, options)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"{source.name} is not a workbook that can be read: {cause}") from None
    sheet = loaded.name
    cells, faults = _mended(cells, inspected.get(sheet) or _errors_in(loaded))
    header = find_header(_first_rows(cells), options)
    rows = cells[header.start :]
    rows.columns = column_names(header.cells, rows.width)
    batch = Batch(rows, lines_from(header.start + 1, len(rows)))
    if rows.width == 1:
        batch = batch.filter(rows.to_series() != "")
    reading: Reading = {
        "sheet": sheet,
        "header": bool(header.cells),
        "first_line": header.start + 1,
    }
    notes = [f"The sheet {name} was not read. {option('sheet')} chooses it." for name in others]
    broken = {rows.columns[place]: reasons for place, reasons in faults.items()}
    return Table(
        iter([drop_filler(batch, header.cells)]), reading, bool(header.cells), notes, broken
    )


def _errors_in(loaded: fastexcel.ExcelSheet) -> Sheet:
    """Of a sheet in xls, xlsb or ods, whose insides are not looked into."""
    _, found = loaded.to_arrow_with_errors()
    places = [error.offset_position for error in found.errors] if found else []
    return Sheet(cells=[Cell(row + 1, column + 1, "", "has an error") for row, column in places])


def _mended(cells: pl.DataFrame, sheet: Sheet) -> tuple[pl.DataFrame, dict[int, dict[int, str]]]:
    """With the cells as Excel shows them, and for each column the faults of its lines."""
    height = max([len(cells), *(cell.row for cell in sheet.cells)])
    columns = [column.extend_constant("", height - len(cells)) for column in cells]
    by_place = defaultdict(list)
    for cell in sheet.cells:
        by_place[cell.column - sheet.first_column].append(cell)
    faults = {}
    for place, odd in by_place.items():
        if 0 <= place < len(columns):
            columns[place].scatter([cell.row - 1 for cell in odd], [cell.shown for cell in odd])
            faults[place] = {cell.row: cell.fault for cell in odd if cell.fault}
    return pl.DataFrame(columns), faults


def _sheet(
    source: Source, options: ReadOptions
) -> tuple[fastexcel.ExcelSheet, pl.DataFrame, list[str]]:
    """The one that is named, or the only one with cells, or the only one with a usual header."""
    wanted = options.sheet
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
    filled = {
        sheet.name: sheet.to_polars().fill_null("")
        for sheet in sheets
        if sheet.height and sheet.width and (wanted or sheet.visible == "visible")
    }
    if not filled:
        raise UserError(f"{source.name} is empty.")
    # A long sheet without such a header may be data too, so it is not passed over.
    tables = [name for name, cells in filled.items() if len(cells) > 20]
    headed = [
        name for name in filled if named_header(_first_rows(filled[name]), options) is not None
    ]
    candidates = headed if headed and set(tables) <= set(headed) else list(filled)
    if len(candidates) > 1:
        names = ", ".join(candidates)
        raise UserError(
            f"{source.name} has several sheets: {names}.\nChoose one with {option('sheet')}."
        )
    [chosen] = [sheet for sheet in sheets if sheet.name in candidates]
    return chosen, filled[chosen.name], [name for name in filled if name not in candidates]


def _first_rows(cells: pl.DataFrame) -> Rows:
    return [list(row) for row in cells.head(1000).iter_rows()]
