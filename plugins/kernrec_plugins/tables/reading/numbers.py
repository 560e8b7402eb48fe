"""Numbers as people write them: 1,234.5 and 1.234,5, 12 %, $3, (4) and 5-."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₽₩₺₪])"
_DRESSED = re.compile(
    rf"(?P<sign>[-+]?) ?{_CURRENCY}? ?(?P<open>\(?)(?P<inner>[-+]?){_CURRENCY}?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.,])?)(?:[eEdD](?P<power>[-+]\d+)|[eE](?P<bare>\d+))?"
    rf" ?(?:(?P<percent>%)|{_CURRENCY})?(?P<close>[-)]?)",
    re.ASCII,
)
_DIGITS = {
    # Thousands come in threes, but India groups the higher digits in twos.
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}([,' ])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}([.' ])\d{3}(?:\1\d{3})*)(?:,\d*)?"),
}
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'", "\u221e": "inf"})
_WITH_UNIT = re.compile(r".*\d( ?(?:[^\W\d_]|°)[^\d\s]{0,7})")
_LONGEST = 400
#: Ticked boxes, such as 1,3, which may pass for a number with a decimal comma.
LIST = re.compile(r"1?\d(, ?[1-9]|, ?1\d)*")


def number(text: str, mark: str) -> float:
    """The value of cleaned text if `mark` is the decimal mark; NaN if it is then no number."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    if "_" not in text and (mark == "." or "." not in text):  # Python takes 1_000 for a number
        try:
            return float(text.replace(mark, "."))
        except ValueError:
            pass
    if text.startswith(('="', "'")):  # two ways to stop a spreadsheet from reformatting a number
        text = text.strip("=\"'")
    parts = _DRESSED.fullmatch(text) if len(text) < _LONGEST else None
    if not parts or not _DIGITS[mark].fullmatch(parts["digits"]):
        return math.nan
    signs = parts["sign"] + parts["inner"] + parts["close"]
    if len(signs) > 1 or bool(parts["open"]) != (parts["close"] == ")"):
        return math.nan
    digits = re.sub(rf"[^\d{mark}]", "", parts["digits"]).replace(mark, ".")
    power = int(parts["power"] or parts["bare"] or 0) - (2 if parts["percent"] else 0)
    return float(f"{'-' if signs in ('-', ')') else ''}{digits}e{power}")


def is_number(text: str) -> bool:
    """Whether cleaned text is a number under either decimal mark."""
    return not (math.isnan(number(text, ".")) and math.isnan(number(text, ",")))


def currencies(texts: list[str]) -> list[str]:
    """The currency signs in some texts, in order of appearance."""
    return list(dict.fromkeys(re.findall(_CURRENCY, unicodedata.normalize("NFKC", " ".join(texts)))))


def shared_unit(values: list[str]) -> str:
    """The unit that follows the number in nearly every value, such as " kg"; empty if there is none."""
    units = [match[1] for value in values if len(value) < 40 and (match := _WITH_UNIT.fullmatch(value))]
    is_shared = len(units) >= 0.9 * len(values) and len(set(map(str.strip, units))) == 1
    return units[0].strip() if is_shared else ""


@dataclass(frozen=True)
class Readings:
    """Some values under a decimal point and under a decimal comma."""

    point: np.ndarray
    comma: np.ndarray

    @classmethod
    def of(cls, values: list[str]) -> "Readings":
        """Read cleaned text both ways."""
        point = [number(value, ".") for value in values]
        comma = [
            number(value, ",") if "," in value or "." in value or not value.isascii() else plain
            for value, plain in zip(values, point, strict=True)
        ]
        return cls(np.array(point, dtype=float), np.array(comma, dtype=float))

    @cached_property
    def votes(self) -> dict[str, int]:
        """For each mark that some values need, how many do: 1.5 needs a point, but 1.500 does not."""
        no_point, no_comma = np.isnan(self.point), np.isnan(self.comma)
        votes = {".": int((no_comma & ~no_point).sum()), ",": int((no_point & ~no_comma).sum())}
        return {mark: count for mark, count in votes.items() if count}

    @property
    def ambiguous(self) -> np.ndarray:
        """Which values are different numbers under the two marks."""
        return (self.point < self.comma) | (self.point > self.comma)

    def under(self, mark: str) -> np.ndarray:
        """The numbers, by `mark` where that gives one and else by the other."""
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)
