"""Identity, laziness and order of evaluation."""

# ruff: noqa: B007, C417, E731, RUF005

import collections
import copy
import functools
import heapq

import numpy as np


@functools.cache
def cached_draw(key):
    return np.random.rand()


class Node:
    def __init__(self, value):
        self.value = value


class Cases:
    def __init__(self):
        self.stats, self.base, self.values = {}, {"alpha": 0.1, "gamma": 0.9}, [3, 1, 2]
        self.trail = [0]
        self.trails = [self.trail]
        self.nodes = {Node(0)}
        self.w, self.order = np.arange(3.0), np.array([2, 0, 1])
        self.recent = collections.deque([1, 2, 3], maxlen=4)

    def key_that_is_not_there_yet(self, k):
        seen = self.stats["last"] if "last" in self.stats else None
        self.stats["last"] = k / 2
        return seen, self.values[5] if k > 9 else 0

    def list_that_is_dropped_after_a_change(self, k):
        self.trail.append(k)
        self.trail = []

    def objects_in_a_set_stay_themselves(self, k):
        node = Node(k)
        self.nodes.add(node)
        for other in self.nodes:
            other.value += 1
        self.nodes.discard(node)
        return node.value, node in self.nodes

    def array_that_is_held_twice_is_copied_once(self, k):
        first, (second,) = copy.deepcopy((self.w, [self.w]))
        first[0] = k + 9
        return second, self.w

    def keywords_override_a_dict(self, k):
        return dict(self.base, alpha=k), np.arange(k + 3, step=2), max([k, 1], [2, 0]), sum([[k]], [0])

    def deques(self, k):
        np.random.shuffle(self.recent)
        self.recent.extend(self.recent)
        return self.recent + collections.deque([k]), self.recent * 2

    def error_inside_a_comprehension(self, k):
        x = "outer"
        try:
            [1 / (x - k) for x in range(3)]
        except ZeroDivisionError:
            return x
        return x + "!"

    def index_array_that_is_overwritten(self, k):
        self.order[self.order] = np.roll(np.arange(3), k)

    def map_is_lazy(self, k):
        for item in map(lambda x: x + np.random.randint(9), self.values):
            if item > k:
                break
        return np.random.rand()

    def starred_before_a_change(self, k):
        self.values.append(k)
        return [*self.values, self.values.pop()], f"{self.values} {self.values.pop(0)}", self.values.append(k)

    def walrus_while_the_old_value_is_in_use(self, k):
        a = self.w + k
        return a + ((a := self.w * 2) if k else a) * (self.w + 5)

    def jumps_out_of_else_and_match(self, k):
        total = 0
        for i in range(4):
            for j in [i, k] + [1]:
                pass
            else:
                match [i, k][0]:
                    case 1:
                        continue
            total += i
        return total

    def method_of_a_dict_as_a_key(self, k):
        self.base["gamma"] = k / 10
        return heapq.nlargest(1, self.base, key=self.base.get)

    def closure_called_by_name(self, k):
        scaled = lambda: x * 2
        x = k
        return scaled()

    def filter_in_a_loop(self, k):
        for x in filter(lambda x: x not in self.trail, self.values):
            self.trail.append(x + k)

    def iterator_used_twice(self, k):
        pairs = zip(self.values, self.values, strict=True)
        return list(pairs), list(pairs)

    def generator_that_sees_its_list(self, k):
        self.trail.extend(x for x in [k, k] if x not in self.trail)

    def closure_through_a_closure(self, k):
        def value():
            return self.w[k]

        def twice():
            return 2 * value()

        k = 0
        return twice()

    def cached_draw(self, k):
        return cached_draw(0)

    def method_called_through_its_class(self, k):
        list.append(self.trail, k)
