"""Lists, tuples, dicts, sets, deques and heaps. Sets that are iterated hold no strings, whose hashes vary by run."""

# ruff: noqa: RUF005, SIM118

import bisect
import heapq
from collections import Counter, defaultdict, deque
from copy import copy, deepcopy

import numpy as np

MOVES = {0: (-1, 0), 1: (0, 1), 2: (1, 0), 3: (0, -1)}


class Cases:
    def __init__(self):
        self.items = [3, 1, 4, 1, 5]
        self.values = [0 for _ in range(4)]
        self.position = [0, 0]
        self.walls = [[0, 1], [2, 1], [3, 3]]
        self.result = (None, None, None)
        self.table = {0: 1.5, 2: -1.0, 4: 1.5}
        self.model = {}
        self.q = defaultdict(lambda: np.zeros(2))
        self.visits = defaultdict(int)
        self.predecessors = defaultdict(set)
        self.counts = Counter()
        self.seen = {8, 1, 16, 3}
        self.recent = deque(maxlen=3)
        self.queue = deque([1, 2])
        self.heap = []
        self.replay = []
        self.network = [{"W": np.ones((2, 2)), "b": np.zeros((1, 2))} for _ in range(2)]
        self.target = None

    def list_indices(self, k):
        return self.items[-k], self.items[np.int64(k - 1)], self.items[k > 2], self.items[k]

    def float_index(self, k):
        return self.items[k // 2 if k % 2 else k / 2]

    def list_slices(self, k):
        items = self.items
        return items[k:], items[:-k], items[k::-2], items[-9 : k * 9], items[:k] + [0.5] * (k - 2), items[:: k - 2]

    def list_slice_writes(self, k):
        self.items[1:k] = [k, k]
        del self.items[k::3]
        self.items[::2] = [0, 0]

    def list_methods(self, k):
        self.items.insert(2 * k - 3, k)
        self.items.extend(range(k))
        self.items.reverse()
        return self.items.count(1), self.items.index(k), self.items.pop(), self.items.pop(4 * k - 6)

    def missing_list_items(self, k):
        self.items.remove(k)
        return max(self.items[k - 1 :]), self.items.index(1)

    def ints_become_floats(self, k):
        self.values[k % 3] += (k - self.values[k % 3]) / 2 if k < 4 else np.float64(k)
        return max(self.values), sum(self.values), np.argmax(self.values), np.array(self.values)

    def ties(self, k):
        best, ties = float("-inf"), []
        for i, value in enumerate(self.items[:k]):
            if value % 3 > best:
                best, ties = value % 3, []
            if value % 3 == best:
                ties.append(i)
        return best, ties

    def positions_as_lists(self, k):
        before = deepcopy(self.position)
        self.position[k % 2] += 1
        return before, self.position in self.walls, self.position == [2, 1], before < [1, k], tuple(before) == before

    def positions_as_tuples(self, k):
        dx, dy = MOVES[k]
        cell = (dx + 1, dy)
        return cell in [(0, 0), (2, 0)], cell < (1, 0.5), cell + (k,), cell * 2, cell[::-1], cell.index(dy), cell[k % 3]

    def result_tuple(self, k):
        before = self.result
        self.result = (0.0, 0, False) if k == 0 else (-1, np.array([k, 0.5]) if k < 5 else None, k == 5)
        return before, self.result[1]

    def aliases(self, k):
        same, other = self.items, self.items
        same += [k]
        other = other + [k]
        rows = [[0] * 2] * 3
        rows[k % 3][0] = k
        return same is self.items, other is self.items, other, rows

    def shallow_and_deep_copies(self, k):
        shallow, deep, twice = copy(self.walls), deepcopy(self.walls), deepcopy([self.position, self.position])
        shallow[k % 3][0] += 1
        deep[k % 3][1] += 1
        twice[0][0] = k
        return shallow, deep, twice, self.walls.copy()[0] is self.walls[0]

    def writes_through_loop_variables(self, k):
        for wall, layer in zip(self.walls, self.network, strict=False):
            wall[0] += k
            for weights in layer.values():
                weights += k
                weights = weights * 2
        return len([j for j in range(k) if j % 2])

    def target_network(self, k):
        if k % 3 == 0:
            self.target = deepcopy(self.network)
        gradients = [{name: 0.1 * k * w for name, w in layer.items()} for layer in self.network]
        for i in range(len(self.network)):
            for name in self.network[i].keys():
                self.network[i][name] = self.network[i][name] - gradients[i][name]
        return self.target[1]["W"] - self.network[1]["W"]

    def list_changes_while_iterated(self, k):
        for item in self.items:
            if item <= k:
                self.items.remove(item)

    def replay_buffer(self, k):
        if len(self.replay) == 3:
            del self.replay[0]
        self.replay.append([np.array([k, 1.0]), k % 2, -1 if k % 3 else 0.5, k == 5])
        states, actions, rewards, ends = map(list, zip(*self.replay, strict=True))
        return np.stack(states), actions, np.array(rewards), np.array(ends)

    def sorting_is_stable(self, k):
        pairs = [(item % (k + 1), i) for i, item in enumerate(self.items)]
        self.items.sort(key=lambda item: item % (k + 1), reverse=k > 2)
        return sorted(pairs, reverse=True), sorted([2.0, k, True, 2]), sorted(self.table), bisect.bisect([1, 3, 3], k)

    def dict_reads(self, k):
        return k in self.table, self.table.get(k), self.table.get(k, 0), len(self.table), self.table[k - k // 4]

    def dict_order(self, k):
        old = self.table.pop(k, None)
        self.table[k % 3] = k
        return old, self.table.setdefault(5 - k, 0.0), list(self.table.items()), max(self.table, key=self.table.get)

    def dict_removal_and_merging(self, k):
        self.table.update({k + 2: 0.5})
        del self.table[k]
        return self.table | {0: k}, {**self.table, k: None}, dict.fromkeys(range(k), 0), self.table.popitem()

    def equal_keys_of_different_types(self, k):
        table = {1: "int", (k, 0): "pair"}
        for key in (True, 1.0, np.int64(k), k / 2, (np.int64(k), 0.0)):
            table[key] = len(table)
        return table

    def unhashable_keys(self, k):
        self.visits[self.position if k == 1 else np.zeros(2) if k == 3 else tuple(np.array([k // 4, 1]))] += 1

    def dict_grows_while_iterated(self, k):
        for key in self.table:
            self.table[key if k % 2 else key + k] = k

    def dyna_model(self, k):
        if k % 3 not in self.model:
            self.model[k % 3] = {}
        self.model[k % 3][k % 2] = (k + 1, 0 if k < 4 else 1.0)
        return list(self.model.keys()), list(self.model[k % 3].keys()), self.model[0][k % 2]

    def defaultdicts(self, k):
        self.q[k % 2, 0][k % 2] += 0.5 * (1 + self.q[k, 1].max())
        self.predecessors[k % 2].add((k, 1))
        return self.visits.get(k), k in self.visits, self.visits[k + 1], len(self.q), list(self.predecessors[0])

    def counters(self, k):
        self.counts[k % 3] += 1
        self.counts.update(self.items[:k])
        return self.counts[9], len(self.counts), self.counts.most_common(2), self.counts.total(), Counter(self.items)[k]

    def set_order(self, k):
        self.seen.add(8 * k - 9)
        self.seen.discard(k)
        return list(self.seen), list({37 * i % 101 for i in range(5 * k)}), list({(i, k) for i in range(k)})

    def set_algebra(self, k):
        other = set(range(k, 3 * k))
        return list(self.seen | other), self.seen & other, self.seen - other, other <= self.seen, k in {1, 2.0}

    def set_removal(self, k):
        self.seen.remove(k)
        return self.seen.pop(), frozenset(self.seen) == {3, 16}

    def bounded_deque(self, k):
        self.recent.append((k, k / 2))
        return self.recent[0], len(self.recent), sum(0.9**i * r for i, (_, r) in enumerate(self.recent)), self.recent[1]

    def deque_ends(self, k):
        if k % 4 == 0:
            self.queue.appendleft(k)
        self.queue.rotate(k)
        return list(self.queue), self.queue.popleft() if k % 2 else self.queue.pop()

    def priority_queue(self, k):
        for i in range(k % 4):
            heapq.heappush(self.heap, (-abs(k - 2.5), (i, k)))
        return heapq.nlargest(2, self.heap), heapq.heappop(self.heap)

    def heapify(self, k):
        heap = [item * k % 7 for item in self.items]
        heapq.heapify(heap)
        return heapq.heappushpop(heap, k), heapq.heapreplace(heap, 3), heap
