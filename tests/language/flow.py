"""Branches, loops, calls and exceptions."""

# ruff: noqa: B007, B023

import itertools

import numpy as np


class Cases:
    def __init__(self):
        self.values = [3, -1, 4, 0, 4, 2]
        self.q = np.array([0.5, 2.0, -1.0, 2.0, 0.0, 1.5])
        self.log = []
        self.last = None

    def _note(self, value):
        self.log.append(value)
        return value

    def _target(self, reward, value=0, *rest, gamma=0.9):
        return reward + gamma * value + sum(rest)

    def _fibonacci(self, n):
        return n if n < 2 else self._fibonacci(n - 1) + self._fibonacci(n - 2)

    def _halves(self, n):
        while n:
            yield self._note(n)
            n //= 2

    def for_else(self, k):
        for i, value in enumerate(self.values, start=1):
            if value == k:
                break
        else:
            i = None
        return i, value

    def while_else(self, k):
        n = 0
        while n < k:
            n += 1
            if n % 2:
                continue
            if n == 4:
                break
        else:
            n /= 2
        return n

    def unbound_after_loop_or_branch(self, k):
        for i in range(k):
            if i == 2:
                found = self.q[i]
        return i, found

    def ranges(self, k):
        return list(range(k, -1, -2)), len(range(2, k)), k in range(1, 5, 2), list(range(0, 6, k)), range(k, 9)[-2]

    def local_changes_type_in_a_loop(self, k):
        x, seen = None, []
        for i in range(k):
            seen.append(x)
            x = 0 if x is None else x + (0.5 if i < 3 else self.q[i])
        return x, seen

    def chained_comparisons(self, k):
        return 1 <= self._note(k) < self._note(4), 0 < self.q[k] <= 2, k != 2 != self.values[k], k > 3 > 1 / (k or 1)

    def and_or_give_operands(self, k):
        return k or 0.5, k and self.q[k], self.values[k:3] or None, (k > 2 and self._note(k)) or "none", self.last or k

    def order_of_evaluation(self, k):
        self.values[self._note(k)] = self._note(1) - self._note(2) * self._note(3)
        self.q[self._note(k)] += self._target(gamma=self._note(4), reward=self._note(5))

    def assignment_order(self, k):
        i = j = k
        i, self.values[i] = 5 - i, i
        self.q[i], self.q[j] = self.q[j], self.q[i]
        return i, j

    def walrus(self, k):
        kept = [y for x in self.values if (y := x - k) > 0]
        return kept, y, n * 2 if (n := len(kept)) > 1 else -n

    def nested_comprehensions(self, k):
        i = -1
        pairs = [(i, j) for i in range(k) if i != 1 for j in range(i) if (i + j) % 2]
        return i, pairs, [[i * j for j in range(i)] for i in range(k)], {i % 3: i for i in range(k)}

    def generators_stop_early(self, k):
        return any(self._note(v) == k for v in self.values), all(v > 0 for v in self.q[:k]), sum(v for v in self.q[:k])

    def next_of_a_generator(self, k):
        return next((v for v in self.q if v > k), None), next(i for i, v in enumerate(self.values) if v == k)

    def generator_function(self, k):
        halves = self._halves(3 * k)
        return next(halves, -1), self._note(-1), list(halves), list(halves)

    def starred_unpacking(self, k):
        first, *middle, last = self.values[:k]
        (a, b), *_ = (self.q[:2], k)
        return first, middle, last, a, b, [*middle, *range(k)]

    def unpacking_the_wrong_length(self, k):
        row, column = self.q[:k] if k % 2 == 0 else self.values[3:k]
        return row, column

    def keywords_and_defaults(self, k):
        return self._target(k), self._target(k, gamma=1), self._target(value=k, reward=1), self._target(*range(k + 1))

    def keywords_from_a_dict(self, k):
        options = {"gamma": 0.5, "value": k} if k % 2 else {"reward": k}
        return self._target(**options) if k < 3 else self._target(1, **options)

    def lambdas_as_keys(self, k):
        nearest = min(self.values, key=lambda v: abs(v - k))
        return nearest, max(range(k), key=lambda a: self.q[a], default=-1), sorted(range(k), key=lambda a: -self.q[a])

    def closures_bind_late(self, k):
        late, early = [lambda: i for i in range(k)], [lambda i=i: i for i in range(k)]
        return [f() for f in late], [f() for f in early]

    def nested_function(self, k):
        total = 0

        def add(x, scale=k):
            nonlocal total
            total += scale * x
            if total > 5:
                return total

        return add(1), add(0.5, scale=2), add(self.q[k]), total

    def recursion(self, k):
        def value(depth):
            return 0 if depth == 0 else self.q[depth] + 0.9 * value(depth - 1)

        return self._fibonacci(2 * k), value(k)

    def try_except_else_finally(self, k):
        try:
            self.last = self.values[2 * k] / (k - 1) + {0: 1}[k]
        except ZeroDivisionError:
            return "zero"
        except IndexError, TypeError:
            self.last = None
        else:
            return self.last
        finally:
            self.log.append(k)

    def raise_in_a_handler(self, k):
        try:
            return self.values[k + 3]
        except LookupError as error:
            if k == 3:
                raise
            raise ValueError(f"no value at {k}") from error

    def writes_before_an_error_remain(self, k):
        self.last = k
        assert k != 1, "one is not allowed"
        if k == 4:
            raise Exception(str(k) + " is not an action")
        for i in range(k, 2 * k):
            self.q[i] += 1

    def strings(self, k):
        name = ("up", "down", "left")[k % 3]
        return f"{name}-{k:02d}: {self.q[k]:.2f} {k / 3} {k > 2}", name == "up", name[1:] * k, "o" in name, len(name)

    def match_values(self, k):
        match self.values[k]:
            case 0 | -1:
                return None
            case n if n > k:
                return n / 2
            case _:
                return k

    def match_sequences(self, k):
        match self.values[:k]:
            case []:
                return "empty"
            case [3, second]:
                return second
            case [first, *rest, 4]:
                return first, rest

    def builtin_iterators(self, k):
        pairs = list(zip(self.values[:k], reversed(self.q), strict=k == 5))
        return pairs, list(map(abs, self.values[:k])), list(filter(None, self.values[k:])), list(enumerate(self.q[:k]))

    def itertools_loops(self, k):
        cells = list(itertools.product(range(k), (-1, 1)))
        return cells, list(itertools.accumulate(self.values[:k])), list(itertools.combinations(range(k), 2))
