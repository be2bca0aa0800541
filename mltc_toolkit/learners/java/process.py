"""A child process with a JVM in it.

RankLib calls System.exit and keeps its settings in static fields, and the user's own process may
hold another JVM already. So Java never runs in this process.
"""

import itertools
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.learners.java.installation import jvm_library

T = TypeVar("T")


class JavaProcess:
    """Runs functions in the child, for any number of threads. It ends when this process does."""

    def __init__(
        self, name: str, jar: Path, on_line: Callable[[str], None] = lambda line: None
    ) -> None:
        """`name` is for messages. `on_line` gets each line that Java prints."""
        self._name = name
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", jvm_library(), jar],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for this process to handle
        )
        self._tickets = itertools.count()
        self._waiting: dict[int, Future[Any]] = {}
        self._sending = threading.Lock()
        self._last_lines: deque[str] = deque(maxlen=4)
        self._exit_message: str | None = None
        self._log_reader = threading.Thread(target=self._read_log, args=(on_line,), daemon=True)
        self._answer_reader = threading.Thread(target=self._read_answers, daemon=True)
        self._log_reader.start()
        self._answer_reader.start()

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """The result of a module-level function, run where the JVM is."""
        assert self._child.stdin is not None
        answer: Future[T] = Future()
        with self._sending:
            if self._exit_message:
                raise MltcError(self._exit_message)
            ticket = next(self._tickets)
            request = pickle.dumps((ticket, function, arguments))
            self._waiting[ticket] = answer
            with suppress(OSError):  # if the child has gone, `_read_answers` says why
                self._child.stdin.write(request)
                self._child.stdin.flush()
        return answer.result()

    def close(self) -> None:
        self._child.kill()
        self._answer_reader.join()

    def last_words(self) -> str:
        """What Java printed last. It is complete once the child has ended."""
        return " / ".join(self._last_lines) or "nothing"

    def _read_log(self, on_line: Callable[[str], None]) -> None:
        assert self._child.stderr is not None
        crashed = False
        with self._child.stderr as output:
            for raw in output:
                line = " ".join(raw.decode(errors="replace").split())
                # The JVM's crash report opens with its cause and goes on with advice.
                crashed |= "A fatal error has been detected" in line
                if crashed and line.startswith("# JRE version"):
                    output.read()
                    return
                is_stack_frame = line.startswith("at ")
                if line.strip("#- ") and not is_stack_frame:
                    self._last_lines.append(line[-300:])
                    on_line(line)

    def _read_answers(self) -> None:
        assert self._child.stdin is not None and self._child.stdout is not None
        with self._child.stdout as answers, suppress(EOFError, pickle.UnpicklingError):
            while True:
                ticket, result, fault = pickle.load(answers)
                answer = self._waiting.pop(ticket)
                if fault is None:
                    answer.set_result(result)
                else:
                    answer.set_exception(MltcError(f"{self._name} failed: {fault}"))
        status = self._child.wait()
        self._log_reader.join()
        how = f"was ended by signal {-status}" if status < 0 else f"stopped with status {status}"
        with self._sending:
            self._exit_message = f"{self._name} {how}. Its last words: {self.last_words()}"
            for answer in self._waiting.values():
                answer.set_exception(MltcError(self._exit_message))
            with suppress(OSError):
                self._child.stdin.close()
