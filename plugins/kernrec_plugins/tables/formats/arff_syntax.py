"""The pieces of ARFF: a line's tokens, as Weka splits them, and the attributes that give them values."""

import math
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

from kernrec_core.errors import suggest

_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "date"}
_JAVA_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
_STRPTIME = {
    **{"yy": "%y", "M": "%m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"},
    **{"y": "%Y", "d": "%d", "D": "%j", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f"},
    **{"a": "%p", "z": "%Z", "Z": "%z", "X": "%z"},
}
# Commas and white space are alike, a % starts a comment, and a quote ends the word before it.
_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\x00-\x20,{}%'"]+|[{}]|%.*|['"]""",
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u001E|.)")
_ESCAPED = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "u001E": "\x1e"}
_SPECIAL = re.compile(r"""[{}%'"\x00-\x08\x0e-\x1b\x80-\U0010ffff]""")


class LineError(Exception):
    """What is wrong with a line. Whoever knows the file and the line's number adds them."""


def tokens(line: str) -> list[str]:
    """The line's tokens, still in their quotes, so that `'?'` and `'{'` differ from `?` and `{`."""
    if not _SPECIAL.search(line):
        return line.replace(",", " ").split()
    found = []
    for match in _TOKEN.finditer(line):
        token = match[0]
        if token in "'\"":
            raise LineError("a quote is never closed. Close it, or write an apostrophe as \\' inside quotes.")
        if token[0] != "%":
            found.append(token)
    return found


def unquoted(token: str) -> str:
    """The text that a token stands for."""
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_unescaped, token[1:-1])


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPED.get(code, code)


@dataclass
class Attribute:
    """One column. `kind` is numeric, nominal, string or date."""

    name: str
    kind: str
    levels: dict[str, int] = field(default_factory=dict)
    date_format: str = ""

    @classmethod
    def declared(cls, words: list[str]) -> "Attribute":
        """From the tokens after `@attribute`. Like Weka, ignore what follows the type, such as a range."""
        if len(words) < 2 or words[0] in ("{", "}"):
            raise LineError("an attribute needs a name and a type, as in `@attribute mass numeric`.")
        name, kind, rest = unquoted(words[0]), words[1].lower().partition("[")[0], words[2:]
        if kind == "{":
            if "}" not in rest:
                raise LineError(f"the values of {name!r} have no closing brace. Add it on this line.")
            levels = dict.fromkeys(map(unquoted, rest[: rest.index("}")]))
            return cls(name, "nominal", {level: code for code, level in enumerate(levels)})
        if kind == "relational":
            raise LineError(f"{name!r} is relational (multi-instance). Flatten it to one row per example.")
        if kind not in _KINDS:
            raise LineError(
                f"{name!r} has the unknown type {words[1]!r}. {suggest(kind, _KINDS)} "
                "A name with spaces needs quotes."
            )
        if kind == "date":
            java = unquoted(rest[0]) if rest and rest[0] != "{" else "yyyy-MM-dd'T'HH:mm:ss"
            return cls(name, "date", date_format=_JAVA_FIELD.sub(_strptime_field, java))
        return cls(name, _KINDS[kind])

    def value(self, token: str) -> float:
        """A number, days since 1970, or the position of a level; NaN if missing."""
        if token == "?":
            return math.nan
        text = unquoted(token) if token[0] in "'\"" else token
        if self.kind == "string":
            return self.levels.setdefault(text, len(self.levels))
        if self.kind == "nominal":
            if text not in self.levels:
                raise LineError(
                    f"{text!r} is not a declared value of {self.name!r}. {suggest(text, self.levels)}"
                )
            return self.levels[text]
        try:
            if self.kind == "numeric":
                return float(text.replace("_", "?"))  # Python alone takes 1_000 for a number
            moment = datetime.strptime(text, self.date_format)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() / 86_400
        except (ValueError, re.error):
            wanted = "a number" if self.kind == "numeric" else "a date in the declared format"
            raise LineError(
                f"{text!r} in column {self.name!r} is not {wanted}. Correct it, or write ? if missing."
            ) from None


def _strptime_field(match: re.Match[str]) -> str:
    """One piece of a Java SimpleDateFormat pattern, for `strptime`."""
    literal, letter = match.groups()
    if letter is None:
        return (match[0] if literal is None else literal or "'").replace("%", "%%")
    if directive := _STRPTIME.get(match[0][:4]) or _STRPTIME.get(letter):
        return directive
    raise LineError(f"the date format uses {match[0]!r}, which is not supported. Use yyyy-MM-dd HH:mm:ss.")
