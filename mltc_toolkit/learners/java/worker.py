"""The child's side of `JavaProcess`: pickled calls come in, and pickled results go out."""

import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

_JVM_OPTIONS = (
    "--enable-native-access=ALL-UNNAMED",
    "-XX:MaxRAMPercentage=75",
    "-XX:-CreateCoredumpOnCrash",
    f"-XX:ErrorFile={Path(tempfile.gettempdir(), 'mltc-java-crash-%p.log')}",
    "-Duser.language=en",  # RankLib's parsing depends on the locale
    "-Duser.country=US",
)


def _describe(error: Any) -> str:
    """The innermost cause, which is the one that says what happened."""
    is_from_java = hasattr(error, "getCause")
    while is_from_java and error.getCause():
        error = error.getCause()
    message = str(error) if is_from_java else f"{type(error).__name__}: {error}"
    if "OutOfMemoryError" in message:
        message += ". Give Java more memory, as with JAVA_TOOL_OPTIONS=-Xmx8g"
    return message


def serve(library: str, jar: str) -> None:
    # Java prints to standard output, so the results take a private copy of it.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    answering = threading.Lock()

    import jpype

    try:
        jpype.addClassPath(jar)
        jpype.startJVM(library, *_JVM_OPTIONS, interrupt=False)
    except Exception as error:
        sys.exit(f"Java did not start: {error}")

    def answer(ticket: int, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        try:
            message = pickle.dumps((ticket, function(*arguments), None))
        except BaseException as error:
            message = pickle.dumps((ticket, None, _describe(error)))
        with answering:
            answers.write(message)
            answers.flush()

    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        while True:
            pool.submit(answer, *pickle.load(sys.stdin.buffer))
    except Exception as error:
        if not isinstance(error, EOFError):
            print(_describe(error), file=sys.stderr)
    finally:
        # The input ends when the parent does, however it dies. Do not wait for Java's threads.
        os._exit(1)


if __name__ == "__main__":
    serve(*sys.argv[1:])
