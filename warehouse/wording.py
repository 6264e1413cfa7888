"""Names options and commands in messages as they are typed: in a shell, or in Python."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

# Takes what is worth knowing but is no result. Only the command line prints it.
log = logging.getLogger("labelmill")
log.addHandler(logging.NullHandler())

_in_shell = False


@contextmanager
def shell_wording() -> Iterator[None]:
    global _in_shell
    _in_shell = True
    try:
        yield
    finally:
        _in_shell = False


def option(name: str, value: object = None) -> str:
    """Such as `--multi-label ,` or `multi_label=','`. Without a value, only the name."""
    if not _in_shell:
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = name.replace("_", "-")
    if value is None or value is True:
        return f"--{flag}"
    if value is False:
        return f"--no-{flag}"
    return f"--{flag} " + (shlex.quote(str(value)) if value != "" else '""')


def setting(name: str, value: str) -> str:
    """Such as `--set encoder=NAME` or `encoder='NAME'`."""
    return f"--set {name}={value}" if _in_shell else option(name, value)


def command(name: str, task: str | None = None) -> str:
    """Such as `labelmill train support` or `train()`, in backquotes."""
    if not _in_shell:
        return f"`{name}()`"
    return f"`labelmill {name}`" if task is None else f"`labelmill {name} {shlex.quote(task)}`"


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural}"
