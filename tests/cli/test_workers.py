import os

import pytest

from rmfence.cli import workers
from scanning import GUARDED_TWIN, INCIDENT


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(workers, "_cores", lambda: 2)


def test_workers_give_the_report_of_one_process(project, cli, monkeypatch):
    kinds = [INCIDENT, GUARDED_TWIN, "import os; os.unlink(\n", *["pass\n"] * 17]
    project({f"{n}.py": kinds[n % len(kinds)] for n in range(workers.FEWEST_ITEMS)})
    together = cli("check", "--output-format", "json")
    monkeypatch.setattr(workers, "FEWEST_ITEMS", 10**9)
    assert together == cli("check", "--output-format", "json")
    assert together.stdout.count('"RMF101"') == 15


def test_workers_do_the_work_in_order():
    assert workers.in_batches(list, range(400)) == list(range(400))


def test_a_dead_worker_leaves_its_work_to_the_caller():
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    assert workers.in_batches(list, [Fatal()] * 400) == []
