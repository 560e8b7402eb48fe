"""Match new rows' labels with a model's classes."""

from collections.abc import Sequence

from kernrec_core.data.frames import positions_among
from kernrec_core.errors import listed, suggest
from kernrec_core.terminal import log


def known_labels(labels: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Each label as `classes` spells it. One that is no class stays as it is, with a warning."""
    distinct = list(dict.fromkeys(labels))
    found = zip(distinct, positions_among(distinct, classes), strict=True)
    respelt = {label: classes[position] for label, position in found if position >= 0}
    if unknown := [label for label in distinct if label not in respelt]:
        log.warning(
            f"The model has no class {listed(unknown)}, so rows with such a label count as missed. "
            + suggest(unknown[0], classes)
        )
    return [respelt.get(label, label) for label in labels]
