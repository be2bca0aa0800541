import os
import select
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.learners.java.installation import lucene_jar
from mltc_toolkit.learners.java.process import JavaProcess


@pytest.fixture
def java():
    with closing(JavaProcess("Java", lucene_jar())) as process:
        yield process


def in_java(java, code):
    return java.call(exec, f"from jpype import JClass as J\n{code}", {})


def test_exceptions_and_exits_come_back_in_javas_words(java):
    with pytest.raises(MltcError, match=r"Java failed: java.lang.NumberFormatException.*seven"):
        in_java(java, "J('java.lang.Integer').parseInt('seven')")
    assert java.call(os.getpid) != os.getpid()
    leave = "system = J('java.lang.System'); system.out.println('No more'); system.exit(3)"
    for _ in range(2):
        with pytest.raises(MltcError, match=r"status 3. Its last words: No more$"):
            in_java(java, leave)


def test_a_crash_is_one_line(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # for the JVM's report
    java = JavaProcess("Java", lucene_jar())
    with pytest.raises(MltcError, match=r"fatal error.*SIGSEGV") as caught:
        in_java(java, "import ctypes; ctypes.string_at(0)")
    assert "\n" not in str(caught.value) and not java.alive


def test_a_jvm_that_cannot_start_says_why(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xnonsense")
    with pytest.raises(MltcError, match="Unrecognized option: -Xnonsense"):
        JavaProcess("Java", lucene_jar()).call(os.getpid)


PARENT = """
import sys
from mltc_toolkit.learners.java.installation import lucene_jar
from mltc_toolkit.learners.java.process import JavaProcess
work = f"held = open({sys.argv[1]!r}, 'w'); import jpype; jpype.java.lang.Thread.sleep(99000)"
JavaProcess("Java", lucene_jar()).call(exec, work, {})
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_jvm_ends_with_its_parent(tmp_path, ending):
    """The child holds a named pipe open, so the pipe's end is the child's."""
    os.mkfifo(pipe := tmp_path / "pipe")
    handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", handler + PARENT, pipe]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent, pipe.open() as held:
        parent.send_signal(ending)
        assert select.select([held], [], [], 60)[0] and held.read() == ""
