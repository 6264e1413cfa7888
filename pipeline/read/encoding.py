"""Which encoding some bytes are in. A guess that might garble them is refused."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from pipeline.read.options import ReadOptions
from warehouse.errors import UserError
from warehouse.wording import option

_SAMPLE_BYTES, _MOST_BLOCKS = 200_000, 8
_LEAST_CONFIDENCE = 0.1
# With fewer distinct bytes beyond ASCII, chardet can be confident and wrong.
_LEAST_BYTES = 5
# What Western text does not have, and other encodings' letters become if they are read as such.
_MISPLACED = re.compile(
    r"[^\0-\x7fÀ-ÿŒœ‘’“”«»¿¡–—…•€£¥©®™°½¼¾²³§´ªº±µ„·\xa0]|[^\0-\x7f]{4}"
    r"|[a-zß-ÿ][À-ÖØ-ÞŒ]|\w[¿¡]|[A-Za-z][‘“•£¥§½¼¾][a-z]|\sŒ\s|[a-z]–[a-z]|[a-z]—[b-z]\b"
)
_BOM = b"\xef\xbb\xbf"


def find_encoding(name: str, pieces: Iterable[bytes], options: ReadOptions) -> str:
    """From lines or files. Those in plain ASCII say nothing, and would drown the others out."""
    if options.encoding:
        try:
            "".encode(options.encoding)
        except LookupError:
            raise UserError(f'There is no encoding called "{options.encoding}".') from None
        return options.encoding
    sample, size = [], 0
    for piece in pieces:
        if not _is_plain(piece):
            sample.append(piece)
            if (size := size + len(piece)) >= _SAMPLE_BYTES:
                break
    if sample and sample[0].startswith(_BOM):
        return "utf-8-sig"
    # No other encoding is often valid UTF-8, and a damaged byte should cost only its row.
    others = [piece for piece in sample if not is_utf8(piece)]
    if 2 * len(others) <= len(sample):
        return "utf-8"
    return _guess(name, b"".join(others), options.earlier_encoding)


def telling_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    for block in islice((block for block in blocks if not _is_plain(block)), _MOST_BLOCKS):
        # In UTF-16, the bytes of a line break can be halves of other characters.
        yield from [block] if 20 * block.count(0) > len(block) else block.splitlines(keepends=True)


def is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return 20 * content.count(0) <= len(content)


def refuse_mixed(name: str, lines: Iterable[bytes], encoding: str) -> None:
    """Another encoding would take UTF-8's bytes without a word, and garble them."""
    for line in islice(lines, _SAMPLE_BYTES):
        if is_utf8(line) and len(re.findall(rb"[\xc2-\xf4]", line)) >= 4:
            raise UserError(
                f"{name} mixes two encodings, {encoding} and UTF-8, as if files had been joined.\n"
                f"Load those one by one, or choose one with {option('encoding')}."
            )


def _guess(name: str, sample: bytes, earlier: str | None) -> str:
    import chardet

    eras = chardet.EncodingEra
    era = eras.MODERN_WEB | eras.LEGACY_ISO | eras.LEGACY_MAC | eras.DOS
    found = chardet.detect_all(
        sample, ignore_threshold=True, encoding_era=era, compat_names=False, prefer_superset=True
    )
    best, confidence = found[0]["encoding"], found[0]["confidence"]
    if best is None:
        raise UserError(
            f"{name} is binary, not text in an encoding that labelmill knows.\n"
            f"If it is text, name its encoding with {option('encoding')}."
        )
    if best.startswith("utf"):
        return best
    close = [each["encoding"] or "" for each in found if 2 * each["confidence"] >= confidence]
    if earlier and (earlier in close or confidence < _LEAST_CONFIDENCE):
        return earlier
    is_weak = confidence < _LEAST_CONFIDENCE or len(set(sample) - set(range(128))) < _LEAST_BYTES
    # A few accents or curly quotes are too little for confidence, and are Windows-1252's mark.
    western = sample.decode("cp1252", "replace")
    if is_weak and not _MISPLACED.search(western):
        best = next((name for name in close if name.startswith("cp125")), best)
        if not re.search("[À-ÿ]", western) or sample.decode(best, "replace") == western:
            return "cp1252"
    if is_weak:
        raise UserError(
            f"{name} is not UTF-8, and its encoding cannot be told: it may be too short, or have "
            f"a damaged byte.\nName it with {option('encoding')}: such as gbk or big5 for Chinese, "
            "cp949 for Korean, or cp1252 for Western European."
        )
    return "cp1252" if sample.decode(best, "replace") == western else best


def _is_plain(content: bytes) -> bool:
    return content.isascii() and b"\0" not in content
