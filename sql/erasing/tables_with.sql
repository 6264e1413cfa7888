-- The tables whose rows belong to the thing that a column names. The others only mention it.
select table_name
from duckdb_columns()
where schema_name = 'record'
    and column_name = $column
    and table_name not in ('watermarks', 'tombstones', 'pruned_models', 'production_changes', 'nights')
