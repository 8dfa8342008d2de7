import numpy as np
import pytest

from estimators.queue.particle_filter import _ranked

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    "queues",
    [np.zeros(64), rng.exponential(30, 256) * (rng.random(256) < 0.7), np.append(rng.random(99), 1e6)],
    ids=["all empty", "some empty", "one far out"],
)
def test_particles_are_ranked_as_a_sort_would_rank_them(queues):
    assert np.array_equal(_ranked(queues), np.argsort(queues, kind="stable"))
