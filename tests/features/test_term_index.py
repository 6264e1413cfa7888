import random

import numpy as np
import polars as pl
import pytest

from pipeline.features import term_index
from pipeline.features.term_index import TermIndex
from pipeline.features.token_table import TokenTable


def table_of(texts):
    return TokenTable.of(pl.Series("characters", texts, pl.String))


@pytest.mark.parametrize(("count", "rounds"), [(0, 100), (1, 100), (30_000, 100), (300, 2)])
def test_it_finds_what_a_dictionary_finds(count, rounds, monkeypatch):
    monkeypatch.setattr(term_index, "_MOST_ROUNDS", rounds)  # With few, the table has to grow.
    chance, letters = random.Random(count), "abcdefg退款환불😀"
    spelt = ("".join(chance.choices(letters, k=chance.randint(1, 5))) for _ in range(count))
    ids = {term: 7 + number for number, term in enumerate(dict.fromkeys(spelt))}
    index = TermIndex(table_of(list(ids)), np.array(list(ids.values()), np.int32), count + 7)
    text = " ".join(ids) + "".join(chance.choices(letters, k=5000))
    ended = text + "$"
    for n in range(1, 6):
        expected = [ids.get(ended[at : at + n], count + 7) for at in range(len(ended))]
        assert index.find(table_of([text]), n).tolist() == expected


def test_a_term_that_a_damaged_model_repeats_is_found_once():
    index = TermIndex(table_of(["ab"] * 5), np.arange(5, dtype=np.int32), 5)
    assert index.find(table_of(["abb"]), 2).tolist() == [0, 5, 5, 5]
