"""The only code that opens DuckDB: connections, runs, migrations and publishing."""
