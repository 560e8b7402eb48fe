"""Any long list of computations, stored as each ends so that a stopped run goes on where it was."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.execution.executor import Executor, Traceback
from kernrec_core.progress import progress
from kernrec_plugins.knowledge.keys import canonical
from kernrec_plugins.knowledge.records import Result, batches_of
from kernrec_plugins.knowledge.sqlite import contents_of, open_store, reading

Arrays = dict[str, np.ndarray]

_SETTING = "{}"


def run_resumably(
    function: Callable[..., Arrays],
    cells: Sequence[tuple[Any, tuple[Any, ...]]],
    path: Path,
    executor: Executor,
    title: str = "Computing",
    names: Sequence[str] = (),
) -> list[Arrays]:
    """`function(*arguments)` for each `(key, arguments)`, unless the file `path` has a result for that key.

    A key is JSON-able and holds everything that the result depends on. If a cell fails, the others are
    finished and stored before the error is raised, which calls it by its entry of `names`, or by its key.
    """
    digests = [_digest(key) for key, _ in cells]
    distinct = dict(zip(digests, cells, strict=True))
    with open_store(path) as store:
        stored = store.contents.batches
        pending = [(d, arguments) for d, (_, arguments) in distinct.items() if (d, _SETTING) not in stored]
        errors = []
        with progress(title, total=len(distinct), done=len(distinct) - len(pending)) as advance:
            for digest, value, error, _ in executor.run(function, pending) if pending else ():
                if error is None:
                    arrays = {name: np.asarray(array) for name, array in value.items()}
                    result = Result(canonical(distinct[digest][0]), arrays, {})
                    store.add(batches_of(digest, _SETTING, [result]))
                else:
                    errors.append((digests.index(digest), error))
                advance()
    if errors:
        first, error = errors[0]
        name = names[first] if names else canonical(cells[first][0])
        failure = RuntimeError if isinstance(error, Traceback) else InputError
        raise failure(
            f"{title}: {len(errors)} of {len(distinct)} parts failed. The first, of {name}: {error}"
        )
    with reading(path):
        return [next(stored[digest, _SETTING][0].results()).scores for digest in digests]


def count_pending(keys: Iterable[Any], path: Path) -> int:
    """How many of these keys `run_resumably` would compute."""
    return len({(_digest(key), _SETTING) for key in keys} - contents_of(path).batches.keys())


def _digest(key: Any) -> str:
    return hashlib.sha256(canonical(key).encode()).hexdigest()[:32]
