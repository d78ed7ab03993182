"""A pipe that stays silent holds up nothing but its own data."""

import gzip
import os
import signal

import feedline
import pytest
from feedline import errors
from support import const, frame, node, pipeline


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


@pytest.mark.parametrize("has_writer", [False, True])
def test_a_session_closes(open_session, fifo, has_writer):
    writers = [os.open(fifo, os.O_RDWR)] if has_writer else []
    session = open_session(pipeline([fifo], 1))
    session.start_queue_runners()
    with pytest.raises(errors.DeadlineExceededError):
        session.run("batch:0", timeout=0.1)
    session.close()
    for writer in writers:
        os.close(writer)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("sent", [0, 3, 30])
def test_an_interrupted_loader_goes_on(fifo, pack, sent):
    records = [b"record %d" % number for number in range(50)]
    data = pack(b"".join(map(frame, records)))
    writer = os.open(fifo, os.O_RDWR)
    os.write(writer, data[:sent])
    loader = feedline.read_records(fifo)

    def interrupt(*_):
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(KeyboardInterrupt):
        next(loader)
    signal.signal(signal.SIGALRM, before)
    os.write(writer, data[sent:])
    os.close(writer)
    assert next(loader).tolist() == records


def test_a_run_that_reads_it_times_out_and_goes_on(open_session, fifo):
    writer = os.open(fifo, os.O_RDWR)
    session = open_session(pipeline([fifo], 1))
    session.start_queue_runners()
    for piece in b"", frame(b"whole")[:5], frame(b"whole")[5:18]:
        os.write(writer, piece)
        with pytest.raises(errors.DeadlineExceededError):
            session.run("read:1", timeout=0.1)
    os.write(writer, frame(b"whole")[18:])
    assert session.run("read:1") == b"whole"
    os.close(writer)


def test_reading_it_as_a_whole_file_times_out(open_session, fifo):
    session = open_session(const("name", "string", [], [fifo]) + node("read", "ReadFile", "name"))
    with pytest.raises(errors.DeadlineExceededError):
        session.run("read:0", timeout=0.1)
