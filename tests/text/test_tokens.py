import random
import unicodedata

import polars as pl
import pytest

from pipeline.settings import TextSettings
from pipeline.text.cleaning import INERT, SIMPLE, clean, fold, squeeze_spaces
from pipeline.text.scripts import main_script
from pipeline.text.tokens import TOKENIZERS, tokenize


def tokens(text, tokenizer, **settings):
    line = tokenize(pl.Series([text]), TextSettings(tokenizer=tokenizer, **settings)).item()
    return list(line) if tokenizer == "characters" else line.split()


@pytest.mark.parametrize(
    ("text", "settings", "cleaned"),
    [
        (unicodedata.normalize("NFD", "한국어 café"), {}, "한국어 café"),
        ("ＡＢＣ１２３，ﬁ", {}, "abc123,fi"),
        (" a\t\n b\0c\u3000d\u200be ", {}, "a b c de"),
        ("Ａb", {"normalize": "none", "lowercase": False}, "Ａb"),
        ("<p>a&nbsp;&amp;&nbspb</p><script>x<y</script> 1 < 2", {"html": "remove"}, "a & b 1 < 2"),
        ("Don’t, ever! 好。", {"punctuation": "remove"}, "dont ever 好"),
        ("room 101", {"digits": "mask"}, "room 0"),
        ("room １０1 now", {"digits": "remove"}, "room now"),
    ],
)
def test_cleaning(text, settings, cleaned):
    assert clean(pl.Series([text]), TextSettings(**settings)).item() == cleaned


@pytest.mark.parametrize("form", ["NFKC", "NFC", "none"])
def test_folding_by_table_equals_folding_in_full(form):
    ranges = zip(INERT[::3], INERT[2::3], strict=True)
    inert = [chr(code) for first, last in ranges for code in range(ord(first), ord(last) + 1)]
    others = "\u0301\u3099\u1161\u11a8ㅠㄳΣİ"
    chance, neighbours = random.Random(0), [*SIMPLE, "가", "か"]
    texts = pl.Series(
        [*inert, *(a + b for a in neighbours for b in neighbours)]
        + ["".join(chance.choices([*neighbours, *others * 10], k=6)) for _ in range(5000)]
    )
    assert clean(texts, TextSettings(normalize=form)).equals(
        squeeze_spaces(fold(texts, form, True))
    )


@pytest.mark.parametrize(
    ("text", "tokenizer", "settings", "expected"),
    [
        ("I don't, 'no' a", "words", {}, "i don't , ' no ' a"),
        ("iphone不好 안 좋다", "words", {}, "iphone 不 好 안 좋다"),
        ("नहीं अच्छा", "words", {}, "नहीं अच्छा"),
        ("不好", "characters", {}, "不 好"),
        ("我们不喜欢北京大学", "rjieba", {}, "我们 不 喜欢 北京大学"),
        ("我们不喜欢北京大学", "jieba", {}, "我们 不 喜欢 北京大学"),
        ("买了蓝瘦香菇", "rjieba", {"user_dictionary": ("蓝瘦香菇",)}, "买 了 蓝瘦香菇"),
        ("买了蓝瘦香菇", "jieba", {"user_dictionary": ("蓝瘦香菇",)}, "买 了 蓝瘦香菇"),
        ("It ended. Flights don’t run", "nltk", {"stem": True}, "it end . flight do n't run"),
        ("연기는 좋았다", "korean", {}, "연기 는 좋 았 다"),
        ("The theme of it", "words", {"stop_words": ("THE", "of")}, "theme it"),
        ("我的书", "characters", {"stop_words": ("的",)}, "我 书"),
    ],
)
def test_tokenizers(text, tokenizer, settings, expected):
    assert tokens(text, tokenizer, **settings) == expected.split()


def test_a_user_dictionary_stays_with_its_model():
    tokens("蓝瘦香菇", "rjieba", user_dictionary=("蓝瘦香菇",))
    assert tokens("蓝瘦香菇", "rjieba") != ["蓝瘦香菇"]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_every_tokenizer_keeps_each_character_of_odd_and_long_texts(tokenizer):
    texts = pl.Series(["", " \0 ", "🙂", "<" * 3000, "7" * 3000, "中国" * 3000, "ab " * 3000])
    settings = TextSettings(tokenizer=tokenizer)
    lines = tokenize(texts, settings).to_series().str.replace_all(" ", "")
    assert lines.to_list() == clean(texts, settings).str.replace_all(" ", "").to_list()


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("我的iPhone收不到验证码了", "han"),
        ("荷物がまだ届いていません", "syllabic"),
        (unicodedata.normalize("NFD", "배송이 늦어요"), "syllabic"),
        ("ยังไม่ได้รับพัสดุ", "syllabic"),
        ("Посылка не пришла", "alphabetic"),
        ("where is my 快递", "alphabetic"),
        ("123 🙂", "alphabetic"),
    ],
)
def test_the_script_is_told_from_the_letters(text, script):
    assert main_script(pl.Series([text])) == script
