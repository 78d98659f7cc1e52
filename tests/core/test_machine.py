import pytest
from threadpoolctl import threadpool_info, threadpool_limits
from tiny import tiny_rows, write_jsonl

from handful import Classifier, HandfulError
from handful.encoders.graph.runtime import RuntimeNetwork


@pytest.mark.parametrize("by_quota", [False, True])
def test_the_limit_reaches_the_runtime_and_numpy(
    by_quota, handful, tiny_encoder, tmp_path, monkeypatch
):
    Classifier(encoder=tiny_encoder).fit(*tiny_rows(2)).save("model")
    write_jsonl(tmp_path / "texts.jsonl", tiny_rows(1, seed=1)[0][:1])
    used, states = set(), RuntimeNetwork.states

    def watching(self, ids, threads):
        pools = [pool for pool in threadpool_info() if "numpy" in pool["filepath"]]
        used.update([threads, *(pool["num_threads"] for pool in pools)])
        return states(self, ids, threads)

    monkeypatch.setattr(RuntimeNetwork, "states", watching)
    monkeypatch.setattr("handful.core.machine._own_cores", lambda: 1 if by_quota else 2)
    with threadpool_limits(2):
        handful("predict", "model", "texts.jsonl", *([] if by_quota else ["--threads", 1]))
    assert used == {1}


def test_a_bad_limit_and_a_missing_gpu_fail_clearly(ticket_model, handful):
    with pytest.raises(HandfulError, match="1 or more"):
        Classifier.load(ticket_model, threads=0)
    ended = handful("predict", ticket_model, "--text", "a", "--device", "cuda:63")
    assert (ended.status, "--device cpu" in ended.err) == (2, True)
