"""A model as data: in the warehouse, or on its way to a file or a worker."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import msgspec
import polars as pl

from pipeline.extras import require
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.kind import Files
from pipeline.models.kinds import kind_named
from pipeline.models.model import Card, Model
from pipeline.models.probes import check_probes
from pipeline.text.tokens import tokenizing_key
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.runs import Run

# DuckDB holds a whole value in memory, and several times over while it writes one.
_PART_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class Packed:
    card: str
    terms: pl.DataFrame
    files: Files

    @classmethod
    def of(cls, model: Model) -> "Packed":
        card = msgspec.json.encode(model.card).decode()
        return cls(card, model.vocabulary.terms, model.classifier.dump())

    @cached_property
    def _parts(self) -> list[bytes]:
        spelt = [self.terms[name].str.join("\n").item().encode() for name in ("family", "term")]
        numbers = [self.terms[name].to_numpy().tobytes() for name in ("documents", "idf")]
        return [
            self.card.encode(),
            *spelt,
            *numbers,
            *(self.files[name] for name in sorted(self.files)),
        ]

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
        card = msgspec.json.decode(self.card, type=Card)
        kind = kind_named(card.settings.model)
        if kind.needs:
            require(*kind.needs)
        vocabulary = Vocabulary(self.terms, card.settings)
        model = Model(card, vocabulary, kind.load(self.files, vocabulary, card.settings))
        check_probes(model, name)
        return model


def save(run: Run, packed: Packed, **measured: float | None) -> int:
    model_id: int = run.store.value("training/next_model_id.sql")
    settings = msgspec.json.decode(packed.card, type=Card).settings
    run.add(
        "model_cards",
        task=run.task,
        model_id=model_id,
        kind=settings.model,
        tokenizing=tokenizing_key(settings),
        card=packed.card,
        checksum=packed.checksum,
        size_bytes=packed.size,
        **measured,
    )
    run.append("model_terms", packed.terms.with_row_index("term_id"), model_id=model_id)
    for name, content in packed.files.items():
        for part, start in enumerate(range(0, len(content), _PART_BYTES)):
            piece = content[start : start + _PART_BYTES]
            run.add("model_files", model_id=model_id, name=name, part=part, content=piece)
    return model_id


def read_packed(database: Database, model_id: int) -> Packed:
    query = "select card, checksum from record.model_cards where model_id = $model"
    if not (found := database.rows(query, model=model_id)):
        raise UserError(f"There is no model {model_id}. `labelmill models` lists them.")
    parts = database.frame("from record.model_files where model_id = $model", model=model_id)
    files = {
        str(name): b"".join(file["content"].to_list())
        for (name,), file in parts.sort("part").partition_by("name", as_dict=True).items()
    }
    terms = database.frame("from record.model_terms where model_id = $model", model=model_id)
    terms = terms.sort("term_id").select("family", "term", "documents", "idf")
    packed = Packed(found[0]["card"], terms, files)
    if packed.checksum != found[0]["checksum"]:
        raise UserError(
            f"Model {model_id} has been altered since it was stored: its checksum does not match.\n"
            "Restore the warehouse from a backup, or train again with --promote."
        )
    return packed


def load_model(database: Database, model_id: int) -> Model:
    return read_packed(database, model_id).unpack(f"Model {model_id}")
