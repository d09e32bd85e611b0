import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest
from conftest import PACKAGE
from openlineage.client.uuid import generate_static_uuid

import etlog

TABLE = "postgres://db/app.public.users"
START = f"etlog.run('users.csv', '{TABLE}')"


def ids(log):
    return sorted(tx["target"]["row"]["id"] for tx in log.history(TABLE))


def endings(log):
    return [run["status"] for run in log.runs()]


@pytest.mark.parametrize(
    ("ending", "exits", "status"),
    [("sys.exit()", 0, "complete"), ("sys.exit(3)", 3, "failed"), ("raise KeyboardInterrupt", -2, "aborted")],
)
def test_an_exit_inside_the_block(log, job, ending, exits, status):
    job(f"import sys\nwith {START} as run:\n  run.row(key={{'id': 1}})\n  {ending}", exits=exits)
    assert (ids(log), endings(log)) == ([1], [status])


def test_a_run_that_is_never_closed_is_sent_at_exit(log, job):
    assert not job(f"{START}.row(key={{'id': 1}})").stderr
    assert (ids(log), endings(log)) == ([1], ["aborted"])


def test_rows_are_sent_while_a_run_is_idle_and_after_its_end(log):
    with etlog.run("users.csv", TABLE) as run:
        run.row(key={"id": 1})
        deadline = time.monotonic() + 60
        while not list(log.datasets()) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert ids(log) == [1]
    run.close("failed")
    run.row(key={"id": 2})
    assert (ids(log), endings(log)) == ([1, 2], ["complete"])


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("pool_is_outside", [False, True])
def test_workers_that_are_killed_lose_nothing(log, job, method, pool_is_outside):
    blocks = [f"{START} as run", f"multiprocessing.get_context('{method}').Pool(2) as pool"]
    job(f"""
        import multiprocessing

        def load(run, id):
            run.row(line=id + 1, key={{"id": id}})

        if __name__ == "__main__":
            with {", ".join(reversed(blocks) if pool_is_outside else blocks)}:
                load(run, 0)
                pool.starmap(load, [(run, id) for id in range(1, 500)])
    """)
    assert (ids(log), endings(log)) == (list(range(500)), ["complete"])
    etlog.run(None, TABLE).close()
    assert [path.stat().st_size for path in Path("spool").glob("*/*")] in ([], [0], [0, 0])


# A worker that is killed as soon as it has logged some rows. BEFORE is run in it first.
KILLED_WORKER = f"""
    import os, resource
    with {START} as run:
        if not os.fork():
            BEFORE
            for id in range(20):
                run.row(key={{"id": id}})
            os._exit(0)
        os.wait()
"""


@pytest.mark.parametrize(
    "fault", ["open('spool', 'w').close()", "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"], ids=["no", "full"]
)
def test_a_worker_without_a_spool_loses_nothing(log, job, fault):
    said = job(KILLED_WORKER.replace("BEFORE", fault)).stderr
    assert said.count("the spool cannot be written") == 1
    assert (ids(log), list(log.rejects())) == (list(range(20)), [])


def test_any_client_sends_what_workers_left_in_an_outage(log, job, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setenv("ETLOG_KEY", "é")
        job(KILLED_WORKER.replace("BEFORE", ""))
    subprocess.run([PACKAGE / "../../bin/etlog", "pipe", "singer"], stdin=subprocess.DEVNULL, check=True)
    assert (ids(log), list(Path("spool").glob("*/*"))) == (list(range(20)), [])


def test_a_forked_child_does_not_end_its_parents_run(log, job):
    job(f"""
        import os, sys
        with {START} as run:
            run.row(key={{"id": 1}})
            for id, leave in (2, os._exit), (3, sys.exit):
                if not os.fork():
                    run.row(key={{"id": id}})
                    leave(1)
                os.wait()
            run.flush()
            assert not list(etlog.Client().runs(status="failed"))
    """)
    assert (ids(log), endings(log)) == ([1, 2, 3], ["complete"])


STOPPED = f"""
    import os, signal, sys, threading, time
    def load():
        with {START} as run:
            for id in range(3_000):
                run.row(line=id + 1, key={{"id": id}})
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(PAUSE)
"""


@pytest.mark.parametrize(
    ("main", "exits", "status"),
    [
        ("PAUSE = 60; load()", -15, "aborted"),
        ("PAUSE = 60; threading.Thread(target=load).start(); time.sleep(60)", -15, "aborted"),
        ("PAUSE = 60; signal.signal(15, lambda *_: sys.exit()); load()", 0, "aborted"),
        ("PAUSE = 60; signal.signal(15, lambda *_: os._exit(7)); load()", 7, "running"),
        ("PAUSE = 0; signal.signal(15, lambda *_: None); load()", 0, "complete"),
        ("PAUSE = 0; signal.signal(15, signal.SIG_IGN); load()", 0, "complete"),
    ],
)
def test_sigterm_loses_no_row_and_does_what_it_would(log, job, main, exits, status):
    job(f"{STOPPED}\n    {main}", exits=exits)
    assert (ids(log), endings(log)) == (list(range(3_000)), [status])


def test_sigterm_amid_a_busy_loop_leaves_no_gap(log, job):
    done = job(
        f"""
        import itertools, os, threading
        with {START} as run:
            threading.Timer(0.05, os.kill, [os.getpid(), 15]).start()
            for id in itertools.count():
                run.row(line=id + 1, key={{"id": id}}, value=None if id % 7 else 1)
                os.write(1, b".")
        """,
        exits=-15,
    )
    logged = ids(log)
    assert logged == list(range(len(logged)))
    assert len(logged) >= len(done.stdout)
    assert endings(log) == ["aborted"]


def test_the_parent_is_the_run_that_airflow_reports(log, monkeypatch):
    date = "2024-03-05T03:00:00.250000+01:00"
    for name, value in {"DAG_ID": "dw", "TASK_ID": "load", "TRY_NUMBER": "2", "EXECUTION_DATE": date}.items():
        monkeypatch.setenv(f"AIRFLOW_CTX_{name}", value)
    etlog.run(None, TABLE).close()
    task = generate_static_uuid(datetime.fromisoformat(date), b"default.dw.load.2.-1")
    assert [run.get("parent") for run in log.runs()] == [str(task)]
