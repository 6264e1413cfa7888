"""What people call their columns."""

import re
import unicodedata
from collections.abc import Collection

# Within each pair, a name of the first set wins over any of the second.
TEXT_NAMES = (
    frozenset({"text", "文本", "텍스트", "テキスト"}),
    frozenset(
        """
        texts content document body message review sentence comment utterance tweet question query
        description feedback sms reviewtext commenttext messagetext
        内容 內容 正文 评论 評論 短信 簡訊 消息 訊息 句子 问题 問題 描述 文字
        文本内容 评论内容 短信内容
        내용 본문 문장 리뷰 댓글 메시지 문서 질문 문의 문의내용 本文 文章
        """.split()
    ),
)
LABEL_NAMES = (
    frozenset({"label", "labels", "标签", "標籤", "라벨", "레이블", "ラベル"}),
    frozenset(
        """
        category categories class intent target sentiment tag tags topic
        cats choices accept taxonomy
        类别 類別 分类 分類 类型 類型 意图 意圖 情感 분류 범주 카테고리 유형 의도 감정 カテゴリ
        """.split()
    ),
)
# What `score` adds to each row of its output.
ANSWER_COLUMNS = ("doc_id", "predicted", "confidence", "status", "model_id")
KNOWN_NAMES = frozenset({"id", "title", "subject", "predicted", "prediction"}).union(
    *TEXT_NAMES, *LABEL_NAMES
)


def plain_name(name: str) -> str:
    """Letter case, width, spaces and underscores make no difference to a column's name."""
    return re.sub(r"[\s_\ufeff\u200b-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_name(wanted: str, names: Collection[str]) -> str | None:
    """The column that a user means. One without a name goes by its number."""
    if wanted in names:
        return wanted
    spellings = {plain_name(wanted), f"column{wanted}"}
    return next((name for name in names if plain_name(name) in spellings), None)


def json_pointer(name: str) -> str:
    """Picks a column out of `extra`, whatever characters its name has."""
    return "/" + name.replace("~", "~0").replace("/", "~1")
