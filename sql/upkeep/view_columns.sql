-- One row per public view, with its columns.
select table_name, list(column_name order by column_index)
from duckdb_columns()
where database_name = current_database() and schema_name = 'main'
group by table_name
