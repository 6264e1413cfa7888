"""Stop words and user dictionaries: from a file, or one of three short built-in lists."""

from pathlib import Path
from tempfile import gettempdir

from pipeline.read.decoding import UNDECODED, file_encoding, open_text
from pipeline.read.options import ReadOptions
from pipeline.read.sources import open_source
from pipeline.settings import Words
from warehouse.errors import UserError

# Function words only. Negations, question words and words of degree carry meaning, and stay.
STOP_WORDS = {
    "english": """a an the this that these those i me my we us our you your he him his she her it
        its they them their am is are was were be been being do does did have has had would of and
        or as there please""",
    "chinese": "的 了 着 地 得 之 是 在 和 与 及 或 而 就 也 都 把 被 这 那 其 为 以 于 等 啊 吧",
    "korean": "이 가 은 는 을 를 의 에 에서 에게 와 과 로 으로 도 그 저 것 수 들 및 등",
}


def stop_words(given: Words) -> tuple[str, ...]:
    if isinstance(given, str):
        return tuple(STOP_WORDS[given].split() if given in STOP_WORDS else _lines(given))
    return given


def user_words(given: Words) -> tuple[str, ...]:
    """jieba's format has a word a line, then perhaps a frequency and a tag, which are not used."""
    return tuple(line.split()[0] for line in _lines(given)) if isinstance(given, str) else given


def _lines(name: str) -> list[str]:
    if not name:
        return []
    path = Path(name).expanduser()
    if not path.is_file():
        raise UserError(
            f'There is no word list at "{name}".\n'
            f"Give a file with a word a line or, for stop words, one of: {', '.join(STOP_WORDS)}."
        )
    source = open_source(path, Path(gettempdir()))
    with open_text(source, file_encoding(source, ReadOptions())) as file:
        lines = [line.strip() for line in file if line.strip()]
    if any(UNDECODED in line for line in lines):
        raise UserError(f"{name} has bytes that do not decode. Save it as UTF-8.")
    return lines
