"""Turn a text file of any common encoding into UTF-8."""

import codecs
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import chardet

from modelblame.errors import InputError
from modelblame.pieces import scratch_folder

# Unicode, and what Windows and Excel save "CSV" in. Each further candidate makes it likelier that
# a table with few accents is misread.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254"),
    *("cp1255", "cp1256", "cp874", "cp932", "cp949", "gb18030", "big5hkscs"),
)
_SEPARATORS = re.compile(rb"[,;\t\r\n]")
_BLOCK_BYTES = 2**12
_SAMPLED_BLOCKS = 64


@contextmanager
def in_utf8(path: Path, field: str) -> Iterator[tuple[Path, str]]:
    """The file or a copy of it in UTF-8, and the encoding that it had. It is never held whole."""
    encoding = chardet.detect(_sample(path), include_encodings=_CANDIDATES)["encoding"]
    if encoding is None and _starts_as_utf8(path):  # chardet takes control characters for binary.
        encoding = "utf-8"
    if encoding is None:
        raise InputError(f"{field} is not Parquet, xlsx or text. Save it as CSV UTF-8.", field)
    if encoding.lower().startswith(("ascii", "utf-8")):
        yield path, encoding
        return
    with scratch_folder() as scratch:
        with (
            path.open(encoding=encoding, newline="") as original,
            (scratch / "table").open("w", encoding="utf-8", newline="") as copy,
        ):
            shutil.copyfileobj(original, copy)
        yield scratch / "table", encoding


def _sample(path: Path) -> bytes:
    """The distinct texts of the file's start, and of its first blocks that are not ASCII.

    chardet knows prose. Among numbers and repeats, it takes "São Paulo" and "Köln" for Chinese.
    """
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
        start = next(blocks, b"")
        telling = (block for block in blocks if not block.isascii())
        sample = start + b"".join(islice(telling, _SAMPLED_BLOCKS))
    if b"\0" in sample:  # UTF-16 cannot be cut at single bytes.
        return sample
    counts = Counter(cell for cell in _SEPARATORS.split(sample) if cell.strip(b"0123456789-.: "))
    # Plain words count a few times, so that one accent among them is not a language of its own.
    each = ([text] * (min(count, 3) if text.isascii() else 1) for text, count in counts.items())
    return b" ".join(chain.from_iterable(each))


def _starts_as_utf8(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_BLOCK_BYTES * _SAMPLED_BLOCKS)
    try:
        return "\0" not in codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return False
