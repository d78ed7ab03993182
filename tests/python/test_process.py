"""A session's life in a process: imports, signals, fork and exit. Each test has its own process."""

import subprocess
import sys
import textwrap

import feedline
import pytest
from feedline import _native
from support import const, fifo, pipeline

PRELUDE = """
import os, signal, sys, threading, time
import feedline
graph = feedline.load_graph(sys.argv[1])
session = feedline.Session(graph)
"""


@pytest.fixture
def output_of(graph_file):
    """Runs a script with `session` open on a graph. It must end cleanly and quietly."""

    def run(graph, script):
        words = [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(script)]
        done = subprocess.run([*words, graph_file(graph)], capture_output=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode().strip()

    return run


def test_importing_leaves_numpy_for_later(output_of):
    assert output_of(fifo("q", "int32"), "print('numpy' in sys.modules)") == "False"


def test_bfloat16_says_what_it_needs(output_of):
    script = """
        sys.modules["ml_dtypes"] = None
        try:
            session.run("c:0")
        except feedline.errors.UnimplementedError as error:
            print(error)
    """
    assert "pip install ml_dtypes" in output_of(const("c", "bfloat16", [], b"\0\0"), script)


def test_ctrl_c_ends_a_wait_and_the_session_goes_on(output_of):
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            session.run("q/take:0")
        except KeyboardInterrupt:
            session.run("q/put", {"q/in:0": 4})
            print(session.run("q/take:0"))
    """
    assert output_of(fifo("q", "int32"), script) == "4"


def test_a_signal_handler_may_only_close_the_session_that_waits(output_of):
    script = """
        def handle(*_):
            try:
                session.snapshot()
            except feedline.errors.FailedPreconditionError as error:
                print("set a flag" in str(error))
            session.close()
        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            session.run("q/take:0")
        except feedline.errors.CancelledError:
            print("cancelled")
        try:
            session.run("q/size:0")
        except feedline.errors.CancelledError:
            print("closed")
    """
    assert output_of(fifo("q", "int32"), script).split() == ["True", "cancelled", "closed"]


def test_exit_with_daemon_threads_at_work(output_of, shards):
    files, _ = shards(1000)
    script = """
        def spin():
            while True:
                session.run("q/size:0")
        session.start_queue_runners()
        print(len(session.run("batch:0")))
        threading.Thread(target=session.run, args=["q/take:0"], daemon=True).start()
        threading.Thread(target=spin, daemon=True).start()
        time.sleep(0.05)
    """
    for _ in range(5):
        assert output_of(pipeline(files, 2) + fifo("q", "int32"), script) == "2"


def test_a_forked_child_is_told_to_make_its_own_session(output_of, shards):
    files, _ = shards(1000)
    script = """
        def first_row(session):
            session.start_queue_runners()
            print(session.run("batch:0")[0].decode(), flush=True)
        first_row(session)
        if os.fork() == 0:
            try:
                session.run("batch:0")
            except feedline.errors.FailedPreconditionError as error:
                print("forked" in str(error))
            session.close()
            first_row(feedline.Session(graph))
            sys.exit(0)
        print(os.wait()[1])
        first_row(session)
    """
    words = output_of(pipeline(files, 1), script).split()
    assert words == ["record-000000", "True", "record-000000", "0", "record-000001"]


@pytest.mark.skipif("site-packages" not in feedline.__file__, reason="only pip links them in")
def test_no_other_protobuf_or_re2_in_the_process_can_take_the_place_of_ours():
    def names(*options):
        command = ["nm", "--dynamic", "--demangle", "--just-symbols", *options, _native.__file__]
        return subprocess.check_output(command, text=True).splitlines()

    assert names("--defined-only") == ["PyInit__native"]
    needed = names("--undefined-only")
    assert any("absl::" in name for name in needed)
    assert [name for name in needed if "google::protobuf" in name or "re2::" in name] == []
