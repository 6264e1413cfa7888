"""A model as data, on its way to the warehouse, a file or a worker."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import msgspec
import polars as pl

from pipeline.extras import require
from pipeline.models.kind import Files
from pipeline.models.kinds import kind_named
from pipeline.models.model import Card, Model
from pipeline.models.probes import check_probes
from warehouse.errors import UserError, is_machine_trouble, was_interrupted


@dataclass(frozen=True)
class Packed:
    card: str
    terms: pl.DataFrame
    files: Files

    @classmethod
    def of(cls, model: Model) -> "Packed":
        return cls(msgspec.json.encode(model.card).decode(), model.terms, model.classifier.dump())

    @cached_property
    def decoded_card(self) -> Card:
        return msgspec.json.decode(self.card, type=Card)

    def with_card(self, card: Card) -> "Packed":
        """The same card keeps its spelling, and so the model its checksum."""
        if card == self.decoded_card:
            return self
        return Packed(msgspec.json.encode(card).decode(), self.terms, self.files)

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for part in self._parts:
            digest.update(part)
        return digest.hexdigest()

    @property
    def size(self) -> int:
        return sum(map(len, self._parts))

    def unpack(self, name: str) -> Model:
        """The model, once it has shown that it still answers as it did."""
        try:
            settings = self.decoded_card.settings
            kind = kind_named(settings.model)
            if kind.needs:
                require(*kind.needs)
            model = Model(self.decoded_card, kind.load(self.files, self.terms, settings))
            check_probes(model, name)
        except Exception as error:  # Each library has errors of its own for a file that is amiss.
            if isinstance(error, UserError) or is_machine_trouble(error) or was_interrupted(error):
                raise
            raise UserError(f"{name} is damaged, and cannot be used: {error}") from error
        return model

    @cached_property
    def _parts(self) -> list[bytes]:
        spelt = [self.terms[name].str.join("\n").item().encode() for name in ("family", "term")]
        numbers = [self.terms[name].to_numpy().tobytes() for name in ("documents", "idf")]
        files = [self.files[name] for name in sorted(self.files)]
        return [self.card.encode(), *spelt, *numbers, *files]
