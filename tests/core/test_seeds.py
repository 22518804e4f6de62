"""Seeds that are hashed in bulk give NumPy's own streams."""

import copy
import pickle

import numpy as np
import pytest

from experiments.harness.seeding import seeds_of
from rlglue.seeds import generator_of, prepare


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1, 2**32, 2**53 - 5, 2**128 - 1, 2**128, 7**100])
def test_a_run_has_the_words_of_its_seed_sequence(seed):
    for run in (0, 255, 256, 10**7):
        assert list(seeds_of(seed, run)) == np.random.SeedSequence(seed, spawn_key=(run,)).generate_state(8).tolist()


@pytest.mark.parametrize(
    "use",
    [
        lambda rng: rng,
        lambda rng: [rng.spawn(2), rng.spawn(1)][1][0],
        lambda rng: [rng.spawn(2), copy.deepcopy(rng)][1].spawn(1)[0],
        lambda rng: pickle.loads(pickle.dumps(rng)),
        lambda rng: np.random.Generator(np.random.MT19937(rng.bit_generator.seed_seq)),
    ],
)
def test_a_prepared_generator_is_numpys(use):
    seeds = [0, 1, 123456789, 2**32 - 1]
    prepare(np.array(seeds, np.uint32))
    assert type(generator_of(0).bit_generator.seed_seq) is not np.random.SeedSequence
    for seed in [*seeds, 2**40]:
        ours, numpys = use(generator_of(seed)), use(np.random.default_rng(seed))
        assert ours.bit_generator.seed_seq.state == numpys.bit_generator.seed_seq.state
        assert ours.random(3).tolist() == numpys.random(3).tolist()
