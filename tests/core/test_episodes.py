import numpy as np

from handful.core.episodes import Grouped, pooled_accuracy


def test_support_and_queries_are_random_disjoint_and_of_their_label():
    data, supports = Grouped.of([["text"] * size for size in (5, 9, 6, 7)]), set()
    for seed in range(200):
        episode = data.episode(3, 2, 3, [seed])
        rows = np.hstack([episode.support, episode.queries])
        assert len(set(rows.ravel())) == 15
        assert (data.targets[rows] == episode.labels[:, None]).all()
        supports |= set(episode.support.ravel())
    assert len(supports) == 27


def test_accuracy_is_pooled_over_queries():
    assert pooled_accuracy([np.array([True]), np.array([True, False, False])]) == 0.5
