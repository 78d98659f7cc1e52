import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from handful import HandfulError
from handful.core.atomic import locked, replacing_file


@pytest.fixture
def locks(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("handful.core.atomic._POLL_SECONDS", 0.001)
    return lambda: [*tmp_path.glob("handful-*.lock")]


def test_a_locks_file_goes_when_the_outermost_block_ends(locks, tmp_path):
    with locked(tmp_path / "model"):
        with locked(tmp_path / "model"), locked(tmp_path / "other"):
            assert len(locks()) == 2
        assert len(locks()) == 1
    assert locks() == []


def test_only_one_holds_a_lock_while_its_file_comes_and_goes(locks, tmp_path):
    total = [0]

    def add_one(_):
        with locked(tmp_path / "model"):
            before = total[0]
            time.sleep(0.002)
            total[0] = before + 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(40)))
    assert (total, locks()) == ([40], [])


def test_a_draft_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    path = tmp_path / "file" / "out.csv"
    with pytest.raises(HandfulError, match="Cannot write"), replacing_file(path):
        pass
