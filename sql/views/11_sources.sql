-- One row each time that a file or folder was read.
select
    task,
    path as source,
    sheet,  -- The sheet, if the source is a workbook.
    checksum,
    reading,  -- How it was understood: format, encoding, separator and columns.
    loaded,  -- Rows that became documents.
    known,  -- Rows that the warehouse already had.
    rejected,  -- Rows that could not be read.
    forgotten,  -- Rows left out because forget had erased them.
    run_id
from record.sources
