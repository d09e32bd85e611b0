"""Every test has a folder, a spool and an `etlog serve` of its own. `make test-client` builds the command."""

import os
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing
from pathlib import Path

import pytest

import etlog

pytest.register_assert_rewrite("oracle")

PACKAGE = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("ETLOG_", "GIT_", "AIRFLOW", "OPENLINEAGE"))]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    command = [PACKAGE / "../../bin/etlog", "serve", "--addr", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("ETLOG_URL", server.stderr.readline().split()[-1])
        monkeypatch.setenv("ETLOG_SPOOL", str(tmp_path / "spool"))
        monkeypatch.setenv("PYTHONPATH", str(PACKAGE / "src"))
        monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        yield etlog.Client()
        server.kill()


@pytest.fixture
def job():
    """Runs a script that has imported etlog."""

    def run(code=None, name="job.py", exits=0):
        if code:
            Path(name).write_text("import etlog\n" + textwrap.dedent(code))
        done = subprocess.run([sys.executable, name], capture_output=True, text=True, check=False)
        assert done.returncode == exits, done.stderr
        return done

    return run


@pytest.fixture
def db():
    with closing(sqlite3.connect("shop.db")) as connection:
        yield connection


def table(name):
    return {"uri": f"sqlite:///{Path('shop.db').resolve()}", "table": name}


def places(stores):
    return [(Path(s["dataset"]).name, s.get("line", s.get("row")), s.get("column")) for s in stores]
