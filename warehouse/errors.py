"""The one error that is the user's to fix. Anything else is a bug, and keeps its traceback."""


class UserError(Exception):
    """Says the fault, the facts and the next step."""


class WarehouseBusyError(UserError):
    """Another command is writing."""
