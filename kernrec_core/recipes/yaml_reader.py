"""Read a recipe's YAML into plain values, remembering the line of each.

Unlike in PyYAML's own loader, `1e-3` is a number, `no`, `010` and dates are text, and keys cannot repeat.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from charset_normalizer import from_bytes

from kernrec_core.errors import InputError
from kernrec_core.recipes.section import Location

MOST_BYTES = 1_000_000
MOST_DEPTH = 32
MOST_VALUES = 100_000  # counted with every alias written out

_TOO_DEEP = f"Nesting passes the limit of {MOST_DEPTH} levels."
_TAG = "tag:yaml.org,2002:"
_PLAIN_VALUES = {
    "null": r"(?i)|~|null",
    "bool": r"(?i)true|false",
    "int": r"0|-?[1-9][0-9]{0,30}",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?",
}
# By what the faulty line holds.
_HINTS = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r'".*\\': "Write a Windows path with forward slashes or in single quotes.",
    r"[\[{]{33}": _TOO_DEEP,
    "": "Check the indentation, brackets and quotes, and put text that holds ': ' in quotes.",
}
# libyaml's parser, where present, allows the tabs that YAML allows.
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_yaml(path: Path) -> tuple[Any, dict[Location, int]]:
    """The file's one document, and the line on which each key or list entry starts."""
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the recipe {path}: {error.strerror}. Check the path.") from error
    if len(raw) > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES:,} bytes. Is it a table, not a recipe?")
    decoded = from_bytes(raw, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise InputError(f"{path} is not text. A recipe is a YAML file; save it as UTF-8.")
    # Text copied from a web page brings no-break spaces and code fences; editors leave stray tabs.
    text = re.sub(r"\r\n?", "\n", str(decoded))
    text = re.sub(r"(?m)(^|(?<=[:,-]))[ \xa0]+", lambda spaces: " " * len(spaces[0]), text)
    return parse_yaml(re.sub(r"(?m)^([ \t]+(?=#|$)|```\w*$)", "", text), str(path))


def parse_yaml(text: str, origin: str) -> tuple[Any, dict[Location, int]]:
    """Like `read_yaml`, for text that came from `origin`."""
    try:
        return _Loader(text, origin).document()
    except yaml.MarkedYAMLError as error:
        lines = text.split("\n")
        line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
        hint = next(hint for sign, hint in _HINTS.items() if re.search(sign, lines[line]))
        begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        problem = f"This is not YAML: {error.problem}{begun}. {hint}"
        raise InputError(f"{origin}, line {line + 1}: {problem}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{origin} holds characters that are not text. A recipe is a YAML file.") from None


class _Loader(_SafeLoader, yaml.composer.Composer):
    """Composes nodes in Python, where the depth can be limited before the stack overflows."""

    def __init__(self, text: str, origin: str) -> None:
        _SafeLoader.__init__(self, text)
        self.origin, self.depth, self.anchors = origin, 0, {}

    def document(self) -> tuple[Any, dict[Location, int]]:
        self.get_event()  # the stream's start
        root = None
        while self.check_event(yaml.DocumentStartEvent):
            if (node := self.compose_document()) and node.tag != f"{_TAG}null":
                self._refuse_if(root, node, "A second document starts here. Remove the `---` above it.")
                root = node
        lines: dict[Location, int] = {}
        for count, (at, node) in enumerate(self._places(root, ()) if root else ()):
            self._refuse_if(count > MOST_VALUES, root, f"Aliases pass the limit of {MOST_VALUES:,} values.")
            lines.setdefault(at, node.start_mark.line + 1)
        return root and self.construct_document(root), lines

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        self._refuse_if(self.depth > MOST_DEPTH, event, _TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            finished = event.anchor in self.anchors and self.anchors[event.anchor].end_mark
            self._refuse_if(not finished, event, f"This alias needs a finished &{event.anchor} above it.")
        else:
            self._refuse_if(event.tag not in (None, f"{_TAG}str"), event, "Recipes take no tags. Remove it.")
            self.anchors.pop(event.anchor, None)  # YAML lets an anchor be defined again
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        if kind is not yaml.ScalarNode:
            return super().resolve(kind, value, implicit)
        plain = (name for name, form in _PLAIN_VALUES.items() if implicit[0] and re.fullmatch(form, value))
        return _TAG + next(plain, "str")

    def _places(self, node: Any, at: Location) -> Iterator[tuple[Location, Any]]:
        """Every node by its keys, with aliases written out. On the way, keys are checked and made text."""
        self._refuse_if(len(at) > MOST_DEPTH, node, _TOO_DEEP)
        yield at, node
        if isinstance(node, yaml.SequenceNode):
            for position, entry in enumerate(node.value):
                yield from self._places(entry, (*at, position))
        elif isinstance(node, yaml.MappingNode):
            seen: dict[str, int] = {}
            for key, entry in node.value:
                self._refuse_if(key.id != "scalar", key, "A key must be a plain name. Check the brackets.")
                again = f"The key {key.value!r} is also on line {seen.get(key.value)}. Remove one."
                self._refuse_if(key.value in seen, key, again)
                is_lone_merge = key.value == "<<" and entry.id == "scalar"
                self._refuse_if(is_lone_merge, key, "`<<` merges groups of keys. Give it the alias of one.")
                seen[key.value] = key.start_mark.line + 1
                key.tag = _TAG + ("merge" if key.value == "<<" else "str")
                yield (*at, key.value), key
                yield from self._places(entry, (*at, key.value))

    def _refuse_if(self, is_wrong: object, place: Any, text: str) -> None:
        if is_wrong:
            raise InputError(f"{self.origin}, line {place.start_mark.line + 1}: {text}")
