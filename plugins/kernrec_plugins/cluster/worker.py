"""The program of a local worker: packed calls come in on standard input, replies leave on standard output."""

import os
import pickle
import threading
from queue import SimpleQueue
from typing import IO

from kernrec_core.execution.executor import attempt


def _listen(requests: IO[bytes], calls: SimpleQueue[bytes]) -> None:
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        # The pipe closes when the parent dies, however it dies. This thread sees that even during a task.
        os._exit(0)


def _serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a plugin prints must not mix with the replies
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        replies.write(pickle.dumps(attempt(calls.get())))
        replies.flush()


if __name__ == "__main__":
    _serve()
