"""Random draws. The global generators of `random` and `np.random` must be seeded before each comparison."""

import random
from collections import deque

import numpy as np


class Cases:
    def __init__(self):
        self.old = np.random.RandomState(1)
        self.rng = np.random.default_rng(2)
        self.py = random.Random(3)
        self.same = self.rng
        self.actions = [4, 7, 1, 9, 3]
        self.p = np.array([0.1, 0.2, 0.0, 0.3, 0.4])
        self.q = np.array([[0.0, 1.0, 1.0], [2.0, 2.0, 2.0], [0.5, -1.0, 0.0], [3.0, 0.0, 3.0]])
        self.cells = [(0, 1), (2, 3), (4, 5)]
        self.replay = deque([(i, i / 2, i == 3) for i in range(4)], maxlen=8)

    def old_floats(self, k):
        old = self.old
        return old.rand(), old.rand(k), old.rand(2, k), old.random(), old.random_sample((k, 1)), old.uniform(-k, 1)

    def old_normals(self, k):
        old = self.old
        return old.randn(), old.randn(k, 1), old.normal(k, 0.1), old.normal(0, 2, (k, 2)), old.normal(self.p, 4 - k)

    def old_ints(self, k):
        old = self.old
        return old.randint(-3, k), old.randint(9, size=k), old.randint(2**40), old.randint(0, 5, (2, k)), old.randint(k)

    def old_choice(self, k):
        old = self.old
        return old.choice(k + 1), old.choice(self.p), old.choice(range(k, 9)), old.choice(self.actions[:k])

    def old_weighted_choice(self, k):
        old, p = self.old, self.p
        return old.choice(5, p=p), old.choice(self.actions, k, p=p), old.choice(range(2), p=[k / 4, 1 - k / 4])

    def old_choice_without_replacement(self, k):
        old = self.old
        return old.choice(9, size=(k, 2)), old.choice(6, k, replace=False), old.choice(5, k, replace=False, p=self.p)

    def old_shuffles(self, k):
        self.old.shuffle(self.actions)
        self.old.shuffle(self.q[:k])
        return self.old.permutation(k), self.old.permutation(self.actions), self.old.permutation(self.q)

    def old_distributions(self, k):
        old = self.old
        return old.binomial(k, 0.3), old.beta(k + 1, 0.5), old.exponential(k), old.poisson(4 * k), old.gamma(k + 0.5)

    def new_floats(self, k):
        rng = self.rng
        return rng.random(), rng.random((k, 2)), rng.random(k, np.float32), rng.uniform(-k, 1), rng.uniform(self.p, 2)

    def new_normals(self, k):
        rng = self.rng
        return rng.normal(), rng.standard_normal(k), rng.normal(self.p[k % 5]), rng.normal(loc=1, scale=4 - k, size=2)

    def new_ints(self, k):
        rng = self.rng
        return rng.integers(-3, k), rng.integers(9, size=k), rng.integers(0, k, endpoint=True), rng.integers(k)

    def new_ints_of_other_widths(self, k):
        rng = self.rng
        return rng.integers(2**40 + k), rng.integers([2, k + 1]), rng.integers(60 * k + 1, size=3, dtype=np.uint8)

    def new_choice(self, k):
        rng = self.rng
        return rng.choice(k + 1), rng.choice(self.p), rng.choice(range(k, 9)), rng.choice(self.actions[:k])

    def new_weighted_choice(self, k):
        rng, p = self.rng, self.p
        return rng.choice(5, p=p), rng.choice(self.actions, k, p=p), rng.choice(range(2), p=[k / 4, 1 - k / 4])

    def new_choice_without_replacement(self, k):
        rng = self.rng
        return rng.choice(20000, k, replace=False), rng.choice(6, k, replace=False), rng.choice(5, k, False, self.p)

    def new_shuffles(self, k):
        self.rng.shuffle(self.actions)
        self.rng.shuffle(self.q[:k])
        return self.rng.permutation(k), self.rng.permutation(self.actions), self.rng.permutation(self.q, axis=k % 2)

    def new_distributions(self, k):
        rng = self.rng
        return rng.binomial(k, 0.3), rng.beta(self.p + 1, k + 1), rng.exponential(k), rng.poisson(4 * k), rng.gumbel()

    def vector_distributions(self, k):
        return self.rng.dirichlet(self.p + k + 0.5), self.rng.multinomial(k, self.p), self.old.dirichlet([1, k + 1])

    def choice_among_tuples(self, k):
        return self.rng.choice(self.cells) if k % 2 else self.old.choice(self.cells)

    def bad_probabilities(self, k):
        p = ([0.5, 0.5], [0.5, 0.6], [np.nan, 1.0], [1.0], [0.5, 0.5 + 1e-9], [0.0, 1.0])[k]
        return self.old.choice(2, p=p) if k % 2 else self.rng.choice(2, p=p)

    def epsilon_greedy(self, k):
        row = self.q[k % 4]
        if self.old.rand() < 0.5:
            return self.old.randint(len(row))
        return self.old.choice(np.flatnonzero(row == row.max()))

    def one_generator_under_two_names(self, k):
        return [self.same.random() if i % 2 else self.rng.integers(3) for i in range(k)], self.rng.random()

    def generators_made_or_seeded_in_a_step(self, k):
        self.old.seed(k)
        return self.old.randn(), np.random.default_rng(k).random(), random.Random(k).random()

    def global_floats(self, k):
        return np.random.rand(), np.random.rand(k), np.random.random(), np.random.uniform(low=-1, high=k, size=2)

    def global_normals(self, k):
        return np.random.randn(), np.random.randn(2, k), np.random.normal(k, 0.5), np.random.standard_normal(k)

    def global_ints(self, k):
        return np.random.randint(-2, k), np.random.randint(4, size=(k, 2)), np.random.randint(k)

    def global_choice(self, k):
        choice = np.random.choice
        return choice(k + 1), choice(self.actions), choice(range(5), p=self.p), choice(self.p[1:], k, replace=False)

    def global_shuffles(self, k):
        np.random.shuffle(self.p[k:])
        np.random.shuffle(self.cells)
        return np.random.permutation(k), np.random.permutation(self.actions)

    def python_floats(self, k):
        py = self.py
        return py.random(), py.uniform(k, 2), py.gauss(k, 2), py.normalvariate(0, k), py.betavariate(k + 1, 2)

    def python_ints(self, k):
        py = self.py
        return py.randint(-1, k), py.randrange(1, 20, k + 1), py.randrange(2**40), py.getrandbits(k), py.randrange(k)

    def python_choice(self, k):
        py = self.py
        return py.choice(self.cells), py.choice(range(k + 1)), py.choice(self.replay), py.choice(self.actions[:k])

    def python_choices(self, k):
        py = self.py
        return py.choices(self.actions, k=k), py.choices(range(5), self.p, k=2), py.choices([0, 1], weights=[k, 0])[0]

    def python_samples(self, k):
        self.py.shuffle(self.actions)
        return self.py.sample(range(100), 2 * k), self.py.sample(self.actions, k), self.py.sample(self.replay, k)

    def module_numbers(self, k):
        return random.random(), random.uniform(-k, k), random.gauss(0, k), random.randrange(k + 1), random.randint(1, k)

    def module_sequences(self, k):
        random.shuffle(self.cells)
        return random.choice(self.cells), random.choices(self.actions, self.p, k=k), random.sample(self.replay, k)
