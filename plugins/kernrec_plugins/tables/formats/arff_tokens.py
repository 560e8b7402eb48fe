"""Split a line of ARFF into values, as Weka's tokenizer does."""

import re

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
