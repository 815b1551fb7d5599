"""A worker process, from the inside. Orders come on standard input, and replies go to standard output."""

import os
import pickle
import signal
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO

# A worker whose run was killed on another machine hears nothing more, and should let go of its memory.
IDLE_SECONDS = 300


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the run, which then stops its workers.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What plugins print must stay out of the replies.
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=listen, args=(source, inbox), daemon=True).start()

    def reply(message: object) -> None:
        sink.write(pickle.dumps(message))
        sink.flush()

    def orders() -> Iterator[Any]:
        with suppress(Empty):
            while True:
                yield inbox.get(timeout=IDLE_SECONDS)

    from fsbench.executors.serving import serve

    briefing, device = inbox.get()
    serve(briefing, device, orders(), reply)
    os._exit(0)  # The listening thread would hold up an ordinary exit.


def listen(source: BinaryIO, inbox: SimpleQueue[Any]) -> None:
    """The pipe closes when the process that started this one ends. Then so does this one, even within a job."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(source))
    os._exit(0)


if __name__ == "__main__":
    main()
