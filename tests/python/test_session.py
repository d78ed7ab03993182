"""load_graph, Session and errors."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import feedline
import pytest
from feedline import errors
from support import const, echo, fifo, int32, node, pipeline


def drain(session):
    rows = []
    try:
        while True:
            rows += session.run("batch:0").tolist()
    except errors.OutOfRangeError:
        return rows


def read_all(graph, **options):
    with feedline.Session(graph, **options) as session:
        session.start_queue_runners()
        return drain(session)


def test_results_are_arranged_as_the_fetches(open_session):
    session = open_session(int32("a", 1) + int32("b", 2) + node("nothing", "NoOp"))
    assert session.run("a:0") == 1
    assert session.run("a") is None
    assert session.run(["b:0", "nothing", "a:0"]) == [2, None, 1]
    assert session.run({"one": "a:0", 2: "b:0"}) == {"one": 1, 2: 2}
    assert session.run([]) == []


def test_wrong_calls_get_pythons_own_errors(open_session):
    session = open_session(int32("a", 1))
    with pytest.raises(TypeError, match="found list"):
        session.run([["a:0"]])
    with pytest.raises(ValueError, match="timeout"):
        session.run("a:0", timeout=-1)
    with pytest.raises(ValueError, match="threads"):
        open_session(int32("a", 1), threads=0)
    with pytest.raises(TypeError, match="load_graph"):
        feedline.Session("graph.pb")
    with pytest.raises(TypeError, match="snapshot"):
        pickle.dumps(session)
    assert session.run("a:0", timeout=float("inf")) == 1


@pytest.mark.parametrize("fuse", [True, False])
def test_a_pipeline_gives_its_records_in_order(graph_file, shards, fuse):
    files, records = shards(1000)
    assert read_all(feedline.load_graph(graph_file(pipeline(files, 7))), fuse=fuse) == records


def test_paths_are_mapped_and_constants_overridden(graph_file, shards):
    files, records = shards(100)
    path = graph_file(pipeline([f"/old/{file.name}" for file in files], 7))
    assert read_all(feedline.load_graph(path, path_map={"/old": files[0].parent})) == records

    graph = feedline.load_graph(path, overrides={"files": files[0], "batch_size": 3})
    assert graph.nodes()["reader"] == "TFRecordReaderV2"
    with feedline.Session(graph) as session:
        session.start_queue_runners()
        assert session.run("batch:0").tolist() == records[:3]
        assert drain(session) == records[3:20]
    for name, value in [("batch_size", 1.5), ("reader", 1), ("absent", 1)]:
        with pytest.raises(errors.OpError, match=name):
            feedline.load_graph(path, overrides={name: value})


def test_deterministic_order_survives_threads_and_a_resume(graph_file, shards):
    files, records = shards(2000)
    graph = feedline.load_graph(graph_file(pipeline(files, 10, pool=100)))
    expected = read_all(graph, threads=1, deterministic=True)
    assert expected != records and sorted(expected) == records

    with feedline.Session(graph, threads=8, deterministic=True) as session:
        session.start_queue_runners()
        head = [row for _ in range(50) for row in session.run("batch:0")]
        state = session.snapshot()
    with feedline.Session(graph, threads=2, deterministic=True) as session:
        with pytest.raises(errors.DataLossError):
            session.restore(state[:-1])
        session.restore(bytearray(state))
        session.start_queue_runners()
        assert head + drain(session) == expected


def test_threads_share_the_records(open_session, shards):
    files, records = shards(5000)
    session = open_session(pipeline(files, 3))
    session.start_queue_runners()
    with ThreadPoolExecutor(4) as pool:
        assert sorted(sum(pool.map(drain, [session] * 4), [])) == records


def test_stats_count_the_rows(open_session, shards):
    files, _ = shards(100)
    session = open_session(pipeline(files, 10))
    session.start_queue_runners()
    drain(session)
    stats = session.stats()
    assert {queue["name"]: queue["rows_out"] for queue in stats["queues"]}["rows"] == 100
    assert {runner["name"]: runner["state"] for runner in stats["runners"]}[
        "rows/put"
    ] == "finished"


def test_a_waiting_run_lets_others_work_and_ends_with_the_session(open_session):
    session = open_session(fifo("q", "int32"))
    with pytest.raises(errors.DeadlineExceededError):
        session.run("q/take:0", timeout=0.01)
    with ThreadPoolExecutor(1) as pool:
        taken = pool.submit(session.run, "q/take:0", timeout=30)
        time.sleep(0.05)
        session.run("q/put", {"q/in:0": 5})
        assert taken.result() == 5
        taken = pool.submit(session.run, "q/take:0", timeout=30)
        time.sleep(0.05)
        session.close()
        assert isinstance(taken.exception(), errors.CancelledError)
    with pytest.raises(errors.CancelledError):
        session.run("q/size:0")


def test_reset_empties_a_container(open_session):
    session = open_session(fifo("q", "int32"))
    session.run("q/put", {"q/in:0": 5})
    session.reset_container()
    assert session.run("q/size:0") == 0


def test_writing_files_needs_permission(open_session, tmp_path):
    target = tmp_path / "written"
    graph = const("path", "string", [], [target]) + echo("string")
    graph += node("write", "WriteFile", "path", "x")
    with pytest.raises(errors.PermissionDeniedError):
        open_session(graph).run("write", {"x:0": "text"})
    assert not target.exists()
    open_session(graph, allow_writes=True).run("write", {"x:0": "text"})
    assert target.read_text() == "text"


def test_errors_have_tensorflows_codes_and_can_be_pickled(tmp_path):
    with pytest.raises(errors.NotFoundError, match=r"caf\\xe9") as raised:
        feedline.load_graph(bytes(tmp_path) + b"/caf\xe9")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.message, copy.error_code) == (raised.type, str(raised.value), 5)
    assert (errors.OutOfRangeError.error_code, errors.DataLossError.error_code) == (11, 15)
    for code in range(1, 17):
        assert errors.exception_type_from_error_code(code).error_code == code
