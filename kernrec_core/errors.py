"""The one error that means "fix your input", and help with wording it."""

import reprlib
from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """A file, recipe or argument cannot be used. The message gives the cause, the place and the way out.

    The command line prints it and exits with 2. Every other exception is a bug and keeps its traceback.

    Examples
    --------
    >>> issubclass(InputError, ValueError)
    True
    """


def nearest(wrong: object, choices: Iterable[object]) -> list[str]:
    """The choices that are spelt most like `wrong`, if any are close."""
    by_folded = {str(choice).casefold(): str(choice) for choice in choices}
    return [by_folded[name] for name in get_close_matches(str(wrong).casefold(), by_folded, n=3)]


def suggest(wrong: object, choices: Iterable[object]) -> str:
    """A sentence that offers the nearest spellings of `wrong`, or else lists the choices."""
    names = [str(choice) for choice in choices]
    if near := nearest(wrong, names):
        return f"Did you mean {' or '.join(map(repr, near))}?"
    if not names:
        return "There is nothing to choose from."
    return f"Choose from {listed(names, most=15)}."


def shown(value: object) -> str:
    """A value as a message quotes it: short, and in YAML's words."""
    if value is None or isinstance(value, bool):
        return {None: "nothing", True: "true", False: "false"}[value]
    return repr(value[:80]) if isinstance(value, str) else reprlib.repr(value)


def listed(values: Sequence[str], most: int = 6) -> str:
    """A few names or cells, for a message."""
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(shown, values[:most])) + more


def cause(error: BaseException) -> str:
    """An exception from somebody else's code, as the end of a sentence."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}".rstrip(".: ") + "."
