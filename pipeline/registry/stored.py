"""Models in the warehouse, and what is kept beside them."""

import hashlib

import polars as pl

from pipeline.models.model import Model
from pipeline.models.packing import Packed
from pipeline.registry.cards import present_card
from pipeline.text.tokens import tokenizing_key
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.memory import SHORT_ROW_BYTES
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.wording import command, option

_PARTS_AT_ONCE = 512


def save_model(run: Run, task: str, packed: Packed, **measured: float | None) -> int:
    model_id: int = run.store.value(statement("registry/next_model_id"))
    settings = packed.decoded_card.settings
    run.add(
        "model_cards",
        task=task,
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
        run.add("model_files", model_id=model_id, name=name, checksum=_save_file(run, content))
    return model_id


def read_packed(database: Database, model_id: int) -> Packed:
    query = "select card, checksum from record.model_cards where model_id = $model"
    if not (found := database.rows(query, model=model_id)):
        raise UserError(f"There is no model {model_id}. {command('models')} lists them.")
    names = "select name, checksum from record.model_files where model_id = $model"
    files = {
        name: _read_file(database, checksum)
        for name, checksum in database.frame(names, model=model_id).iter_rows()
    }
    packed = Packed(found[0]["card"], read_terms(database, model_id), files)
    if packed.checksum != found[0]["checksum"]:
        raise UserError(
            f"Model {model_id} has been altered since it was stored: its checksum does not match.\n"
            f"Restore the warehouse from a backup, or train again with {option('promote', True)}."
        )
    return packed


def read_terms(database: Database, model_id: int) -> pl.DataFrame:
    terms = database.frame("from record.model_terms where model_id = $model", model=model_id)
    return terms.sort("term_id").select("family", "term", "documents", "idf")


def present_packed(database: Database, model_id: int, as_of: int | None = None) -> Packed:
    """With the names and thresholds that hold now, or held at some run."""
    return read_packed(database, model_id).with_card(present_card(database, model_id, as_of))


def load_model(database: Database, model_id: int, as_of: int | None = None) -> Model:
    return present_packed(database, model_id, as_of).unpack(f"Model {model_id}")


def record_evaluations(
    run: Run, model_id: int, model: Model, answers: pl.DataFrame, role: str
) -> None:
    """Keep a model's answers to labelled documents that it did not learn from."""
    staged = answers.with_columns(pl.col("stage").fill_null(model.stages[0]))
    run.append("evaluated_rows", staged, model_id=model_id, role=role)


def add_missing_tokens(run: Run, tokens: pl.DataFrame, key: str) -> None:
    """Keep documents' tokens, under the key of the settings that made them."""
    stored = run.store.frame(
        statement("registry/tokenized"), wanted=tokens.select("doc_key"), key=key
    )
    run.append("token_lines", tokens.join(stored, on="doc_key", how="anti"), tokenizing=key)


def _save_file(run: Run, content: bytes) -> str:
    """Once, however many models use it, and in parts so short that DuckDB needs little memory."""
    whole = memoryview(content)
    parts = [whole[at : at + SHORT_ROW_BYTES] for at in range(0, len(whole), SHORT_ROW_BYTES)]
    digests = "".join(hashlib.sha256(part).hexdigest() for part in parts)
    checksum = hashlib.sha256(digests.encode()).hexdigest()
    if not run.store.value("from record.model_files where checksum = $sum", sum=checksum):
        for first in range(0, len(parts), _PARTS_AT_ONCE):
            some = pl.DataFrame(
                {"content": list(map(bytes, parts[first : first + _PARTS_AT_ONCE]))}
            )
            run.append("file_parts", some.with_row_index("part", first), checksum=checksum)
    return checksum


def _read_file(database: Database, checksum: str) -> bytes:
    query = "select part, content from record.file_parts where checksum = $checksum"
    return b"".join(database.frame(query, checksum=checksum).sort("part")["content"])
