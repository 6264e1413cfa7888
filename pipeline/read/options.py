"""What a user can say about how to read a file. Everything left out is worked out."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    text: list[str] = field(default_factory=list)
    # For these four, the empty string means "none", whatever the task remembers.
    label: str | None = None
    id: str | None = None
    time: str | None = None
    multi_label: str | None = None
    # Whether 01/02/2027 is in February.
    day_first: bool | None = None
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    quotes: bool | None = None
    sheet: str | None = None
    table: str | None = None
    query: str | None = None
    # The column names of the task's earlier files, by which a header is recognized too.
    familiar: tuple[str, ...] = ()
    # For a file whose bytes leave its encoding in doubt: mostly that of the task's earlier files.
    earlier_encoding: str | None = None

    @property
    def named_columns(self) -> list[str]:
        names = (*self.text, self.label, self.id, self.time, *self.familiar)
        return [name for name in names if name]
