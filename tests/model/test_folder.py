"""A model folder is whole or refused, whatever happens to a save."""

import errno
import json
import os
import shutil
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays, scalar_dtypes
from scipy import sparse

from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.formats.files import parts
from mltc_toolkit.formats.files.output import open_output
from mltc_toolkit.model.folder import MANIFEST, read_manifest, read_model, write_model

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits and devices")


def state(number):
    """Two such states share one part."""
    return {
        "large": np.full(8_000, number),
        "common": np.arange(7),
        "trees": f"tree {number} " * 100,
        "ids": [f"{number}-{n}" for n in range(30)],
    }


def plain(value):
    """A state in a form that `==` compares exactly."""
    if sparse.issparse(value):
        return "sparse", plain(value.toarray())
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return [(key, plain(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    return repr(value)


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def is_tidy(folder):
    return set(content(folder)) == {MANIFEST, *read_manifest(folder).files}


@pytest.fixture
def model(tmp_path):
    write_model(tmp_path / "model", state(1))
    return tmp_path / "model"


texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=8) | st.just("a\udc80\r\n")
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
leaves = st.one_of(
    scalars,
    texts.map(lambda text: text * 501),
    st.lists(scalars, min_size=1, max_size=3).map(lambda items: items * 21),
    arrays(scalar_dtypes(), array_shapes(min_dims=0, min_side=0)).map(np.transpose),
    arrays(np.int8, array_shapes(min_dims=2, max_dims=2, min_side=0)).map(sparse.csc_array),
)
keys = texts | st.sampled_from(
    ["", "$file", "$array", "$json", "$dict", "$sparse", "../up", ".", "x" * 300]
)
trees = st.recursive(leaves, lambda t: st.lists(t) | st.dictionaries(keys, t), max_leaves=6)


@given(st.dictionaries(keys, trees, max_size=4))
def test_any_state_comes_back(tmp_path_factory, original):
    folder = tmp_path_factory.getbasetemp() / "round-trip"
    write_model(folder, original)
    assert plain(read_model(folder)) == plain(original)
    assert is_tidy(folder)


def test_an_array_that_grows_at_its_end_keeps_most_of_its_parts(tmp_path):
    noise = np.random.default_rng(0).random(700_000)
    write_model(tmp_path, {"rows": noise[:690_000]})
    write_model(tmp_path, {"rows": noise})
    manifest = read_manifest(tmp_path)
    assert sum(manifest.files.values()) < 1.1 * sum(manifest.current.files.values())
    assert np.array_equal(read_model(tmp_path)["rows"], noise)


def undecodable(chunk):
    return chunk[:16] + b"\xff" * (len(chunk) - 16)


@pytest.mark.parametrize(
    ("layout", "change", "cause"),
    [
        ({"shape": [7999]}, bytes, "do not fit its type and shape"),
        ({"type": "|O"}, bytes, "do not fit its type and shape"),
        ({}, lambda chunk: chunk[:-1], "no whole chunk"),
        ({}, lambda chunk: chunk[:3], "no whole chunk"),
        ({}, undecodable, "cannot be decompressed"),
        ({"$array": ["part"] * 10_000, "shape": [80_000_000]}, bytes, "far more memory"),
    ],
)
def test_a_forged_part_is_refused_even_if_its_checksum_agrees(model, layout, change, cause):
    (path,) = model.glob("large.*")
    tree = {"$array": ["part"], "type": "<i8", "shape": [8000]} | layout
    with ThreadPoolExecutor() as threads, pytest.raises(ValueError, match=cause):
        parts.Decoder({"part": change(path.read_bytes())}, threads).start(tree)()


@pytest.mark.parametrize("value", [{1, 2}, {1: 2}, np.array([None]), np.complex64(1), b"bytes"])
def test_what_is_not_arrays_or_json_is_refused_and_leaves_nothing(model, value):
    before = content(model)
    for folder in (model, model.with_name("new")):
        with pytest.raises(MltcError, match=r"model\.odd is a \w+; a model stores only"):
            write_model(folder, state(2) | {"odd": value})
    assert content(model) == before and os.listdir(model.parent) == ["model"]  # noqa: PTH208


def at_each_file_operation(action, work):
    """Calls `action` before and after each call into the file system that `work` makes."""
    operations = {"open", "write", "flush", "fsync", "replace", "unlink", "mkdir", "rmdir", "flock"}

    def watch(frame, event, function):
        if event in ("c_call", "c_return") and function.__name__ in operations:
            action(event, function.__name__)

    sys.setprofile(watch)
    try:
        work()
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("is_new", [False, True])
def test_a_kill_at_any_moment_leaves_a_whole_model_and_the_next_save_cleans_up(
    model, tmp_path, is_new
):
    """A killed process leaves the folder as it is at that moment, so each moment is copied."""
    folder, moments, seen = tmp_path / "new" if is_new else model, {}, set()

    def remember(event, operation):
        seen.add(operation)
        if folder.exists():
            moments[frozenset(content(folder).items())] = None

    at_each_file_operation(remember, lambda: write_model(folder, state(2)))
    assert seen >= {"open", "write", "fsync", "replace", "unlink"} and len(moments) > 8
    outcomes = []
    for files in moments:
        shutil.rmtree(folder)
        folder.mkdir()
        for name, data in files:
            (folder / name).write_bytes(data)
        outcomes.append(plain(read_model(folder)) if (folder / MANIFEST).exists() else None)
        write_model(folder, state(3))
        assert plain(read_model(folder)) == plain(state(3)) and is_tidy(folder)
    before, after = None if is_new else plain(state(1)), plain(state(2))
    switch = outcomes.index(after)
    assert switch and outcomes == [before] * switch + [after] * (len(outcomes) - switch)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_at_any_operation_leaves_a_whole_model(model, fault):
    failures, remaining, step = 0, -1, 0
    while remaining < 0:
        remaining, step = step, step + 1

        def fail(event, operation):
            nonlocal remaining
            if operation == "flock" and isinstance(fault, OSError):  # a lock takes no room
                return
            remaining -= event == "c_call"
            if remaining < 0:
                raise fault

        try:
            at_each_file_operation(fail, lambda: write_model(model, state(2)))
        except (InputError, KeyboardInterrupt) as error:
            assert error is fault or str(error) == f"{model}: cannot be written: No space left."
            assert plain(read_model(model)) in (plain(state(1)), plain(state(2)))
            failures += 1
        else:
            assert plain(read_model(model)) == plain(state(2))
        write_model(model, state(1), keep_versions=False)
        assert is_tidy(model)
    assert failures > 15


@posix
@pytest.mark.parametrize("command", ["fit", "update"])
def test_a_command_that_is_killed_or_runs_out_of_room_leaves_the_model(cli, examples, command):
    lines = (examples / "documents.jsonl").read_bytes().splitlines(keepends=True)
    Path("old.jsonl").write_bytes(b"".join(lines[:30]))
    # Their texts fit in 3,000 bytes, so that it is the model that runs out of room.
    short = (record | {"text": record["text"][:50]} for record in map(json.loads, lines[30:70]))
    Path("new.jsonl").write_text("\n".join(map(json.dumps, short)))
    fit = ("fit", "--method", "ltr-lean", "-o", "model")
    cli(*fit, "old.jsonl")
    files, labels = content(Path("model")), cli("predict", "model", "new.jsonl").out
    cli("update", "model", "new.jsonl", "-o", "other")  # compiles its kernels while there is room
    arguments = (*(fit if command == "fit" else ("update", "model")), "new.jsonl", "-q")

    def run_after(setup):
        script = f"{setup}\nfrom mltc_toolkit.cli import main\nmain()"
        # Without -B, the limit would leave cut .pyc files in the package.
        return subprocess.run([sys.executable, "-Bc", script, *arguments], capture_output=True)

    full = run_after("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))")
    assert full.stderr == b"Error: model: cannot be written: File too large.\n"
    assert content(Path("model")) == files

    killed = run_after(
        "import os, sys; sys.addaudithook(lambda event, names: event == 'os.rename' and "
        f"str(names[1]).endswith('{MANIFEST}') and os.kill(os.getpid(), 9))"
    )
    assert killed.returncode == -9 and not is_tidy(Path("model"))
    assert cli("predict", "model", "new.jsonl").out == labels

    cli(*arguments)
    assert is_tidy(Path("model")) and cli("predict", "model", "new.jsonl").out != labels


@pytest.mark.parametrize("name", ["model", "new"])
def test_saves_at_once_take_turns(model, name):
    folder, together = model.with_name(name), threading.Barrier(4)

    def save(number):
        together.wait()
        for _ in range(5):
            write_model(folder, state(number))
            found = read_model(folder)
            assert plain(found) == plain(state(int(found["large"][0])))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(4)))
    assert is_tidy(folder)


def test_a_reader_that_a_save_overtakes_gets_the_new_model(model, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        write_model(model, state(2), keep_versions=False)
        return parts.is_intact(*arguments)

    monkeypatch.setattr(parts, "is_intact", overtaken)
    assert plain(read_model(model)) == plain(state(2))


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        ("large.*", lambda data: data[:-1], r"truncated or damaged: \d+ bytes, not \d+"),
        ("large.*", None, "this part of the model is missing"),
        ("large.*", lambda data: bytes(len(data)), "this part of the model is damaged"),
        ("common.*", lambda data: data[:-1] + b"?", "this part of the model is damaged"),
        ("trees.*", lambda data: data[::-1], "this part of the model is damaged"),
        (MANIFEST, None, "not a model: it has no manifest.json"),
        (MANIFEST, lambda data: b"", "the model is damaged"),
        (MANIFEST, lambda data: data[:200], "the model is damaged"),
        (MANIFEST, lambda data: b"[]", "the model is damaged"),
        (MANIFEST, lambda data: data.replace(b'"large.', b'"../large.'), "checksum does not match"),
        (MANIFEST, lambda data: data.replace(b'n": 3', b'n": 99'), "has format 99.*Upgrade"),
    ],
)
def test_a_faulty_model_gets_its_message_and_saving_again_mends_it(model, pattern, change, message):
    (path,) = model.glob(pattern)
    if change:
        path.write_bytes(change(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(InputError, match=message):
        read_model(model)
    write_model(model, state(1))
    assert plain(read_model(model)) == plain(state(1)) and is_tidy(model)


@pytest.mark.parametrize("name", ["notes.txt", MANIFEST])
def test_other_files_are_never_written_over(model, tmp_path, name):
    (folder := tmp_path / "other").mkdir()
    (folder / name).write_text("{}")
    for destination in (folder, folder / name):
        with pytest.raises(InputError, match="exists and is not a model"):
            write_model(destination, state(1))
    assert content(folder) == {name: b"{}"}


def test_a_users_file_in_a_model_folder_stays(model):
    (model / "notes.txt").write_text("mine")
    write_model(model, state(2))
    assert (model / "notes.txt").read_text() == "mine"


@posix
def test_an_output_keeps_its_permissions_and_may_have_the_longest_name(tmp_path):
    (path := tmp_path / ("é" * 127)).touch(0o600)
    with open_output(path) as stream:
        stream.write("new")
    assert path.read_text() == "new" and stat.S_IMODE(path.stat().st_mode) == 0o600


@posix
def test_an_output_named_by_its_descriptor_is_added_to(tmp_path):
    (path := tmp_path / "log").write_text("old ")
    with path.open("a") as log, open_output(f"/dev/fd/{log.fileno()}") as stream:
        stream.write("new")
    assert path.read_text() == "old new"
