"""What a user can say about how to read a file. Everything left out is worked out."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    text: list[str] = field(default_factory=list)
    # For these three, the empty string means "none", whatever the task remembers.
    label: str | None = None
    id: str | None = None
    multi_label: str | None = None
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

    @property
    def named_columns(self) -> list[str]:
        return [name for name in (*self.text, self.label, self.id, *self.familiar) if name]
