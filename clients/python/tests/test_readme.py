import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from conftest import PACKAGE


def test_the_readmes_job_logs_its_cell(log):
    readme = (Path(__file__).parents[3] / "README.md").read_text()
    exec(compile(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], __file__, "exec"), {"__file__": __file__})
    [source] = log.sources("postgres://db/app.public.users", key={"id": 38}, column="email")
    assert (source["line"], source["column"]) == (5, 4)


def test_the_examples_of_the_page_on_pandas(job):
    root = PACKAGE.parents[1]
    page = (root / "docs/pandas.md").read_text()
    shutil.copytree(root / "examples", "examples")
    shutil.copy("examples/orders.csv", ".")
    path = os.pathsep.join([str(Path(sys.executable).parent), str(root / "bin"), os.environ["PATH"]])
    commands = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1]
    done = subprocess.run(["bash", "-ec", commands], env=os.environ | {"PATH": path}, capture_output=True, check=True)
    assert b"orders.csv" in done.stdout
    assert "orders.csv line 5, column price" in job(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]).stdout
