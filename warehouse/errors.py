"""The errors that are the user's to fix. Anything else is a bug, and keeps its traceback."""


class UserError(Exception):
    """Says the fault, the facts and the next step."""


class UsageError(UserError):
    """The options make no sense together. Nothing was done."""


class GateError(UserError):
    """The work was done and recorded, but a gate tripped."""


class WarehouseBusyError(UserError):
    """Another command is writing."""


def was_interrupted(error: BaseException | None) -> bool:
    """Whether Ctrl-C caused this error. DuckDB and polars turn it into errors of their own."""
    import duckdb

    while error is not None:
        if isinstance(error, KeyboardInterrupt | duckdb.InterruptException):
            return True
        error = error.__cause__ or error.__context__
    return False


def is_machine_trouble(error: BaseException) -> bool:
    """Whether a full disk, a missing permission or a lack of memory caused this error."""
    import duckdb

    failed_commit = isinstance(error, duckdb.TransactionException | duckdb.FatalException)
    no_memory = isinstance(error, MemoryError | duckdb.OutOfMemoryException)
    return failed_commit or no_memory or isinstance(error, OSError | duckdb.IOException)
