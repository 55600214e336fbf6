"""Where a table is: an absolute path, or a file:// or s3:// URI. Nothing here touches a disk."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

_FORMS = re.compile(
    r"(?P<plain>/.*)|file:(?://(?:localhost)?|(?!//))(?P<file>/.*)|s3://(?P<s3>\w[\w.-]*(?:/.*)?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Location:
    """Its names are literal: none is a pattern. On S3, the first is the bucket."""

    remote: bool
    names: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Location":
        """Raises a ValueError that does not quote the text, which may hold a password."""
        if "::" in text or (form := _FORMS.fullmatch(text)) is None:
            raise ValueError(
                "it must be an absolute path, file:///path or s3://bucket/key, with no "
                "credentials and no `::`"
            )
        if "?" in text and not form["plain"]:
            raise ValueError("it must have no query string")
        if ".." in re.split(r"[/\\]", decoded := _fully_decoded(text)):
            raise ValueError("it must not hold `..`")
        if re.search(r"[\x00-\x1f]", decoded):
            raise ValueError("it must hold no control character")
        names = (form["plain"] or form["s3"] or unquote(form["file"])).rstrip("/").split("/")
        if form["s3"] and {"", "."} & set(names):
            raise ValueError("its key must not hold `//` or `/./`")
        return cls(bool(form["s3"]), tuple(name for name in names if name not in ("", ".")))

    def holds(self, other: "Location") -> bool:
        """Whole names count, so /data does not hold /data-secret."""
        return (self.remote, self.names) == (other.remote, other.names[: len(self.names)])

    def __truediv__(self, name: str) -> "Location":
        return Location(self.remote, (*self.names, name))

    def __str__(self) -> str:
        return ("s3://" if self.remote else "/") + "/".join(self.names)


def _fully_decoded(text: str) -> str:
    while (decoded := unquote(text)) != text:
        text = decoded
    return text
