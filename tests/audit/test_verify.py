import polars as pl
import pytest

from pipeline.text import tokens

TAMPERING = {
    "predicted": "update record.answers set predicted = 'other' where doc_key = 395",
    "confidence": "update record.answers set confidence = 0.01 where doc_key = 395",
    "text": "update record.document_versions set text = text || ' ' where doc_key = 395",
    "model": "update record.model_terms set idf = idf + 1 where term_id = 7",
    "number of answers": "delete from record.answers where doc_key = 395",
}


@pytest.fixture
def scored(trained):
    trained("score", "t", trained.night("a.csv", 20, 2))
    trained("score")
    assert trained.json("verify")["answers"] == 20
    return trained


@pytest.mark.parametrize("what", TAMPERING)
def test_a_change_in_the_store_is_caught(scored, what):
    with scored.store() as store:
        store.execute(TAMPERING[what])
    differences = scored.json("verify", code=3)["differences"]
    assert [(row["what"], row["copy"]) for row in differences] == [(what, "store")]


def test_a_change_in_the_published_copy_is_caught(scored):
    path = scored.root / "published" / "000004" / "answers.parquet"
    pl.read_parquet(path.read_bytes()).with_columns(predicted=pl.lit("bug")).write_parquet(path)
    assert "published" in scored("verify", 4, code=3).out
    assert "not a scoring run" in scored.fails("verify", 1)


def test_an_altered_model_is_not_used(scored):
    with scored.store() as store:
        store.execute("update record.file_parts set content = content || 'x'::blob")
    assert "altered" in scored.fails("score", "t")


def test_a_model_whose_probes_answer_otherwise_is_not_used(scored, monkeypatch):
    # Stands for an upgrade after which a library splits texts in another way.
    monkeypatch.setitem(
        tokens.TOKENIZERS, "words", tokens.Tokenizer(lambda texts, _: texts.str.reverse())
    )
    assert "probe" in scored.fails("score", "t", scored.night("b.csv", 5, 3))
    assert scored.count("predictions") == 20
