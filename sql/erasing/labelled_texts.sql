-- One row per erased version that had a label.
select text
from internal.labelled
where doc_key in (from erased)
