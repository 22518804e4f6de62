"""NumPy arrays: indexing, broadcasting, reductions and the common functions."""

import numpy as np


class Cases:
    def __init__(self):
        self.v = np.array([0.5, -1.0, 2.0, 2.0, 0.1])
        self.n = np.array([3, 0, -2, 3, 1])
        self.q = np.arange(12).reshape(4, 3) % 5 / 7
        self.cube = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
        self.f32 = np.linspace(-1, 1, 5, dtype=np.float32) / 3
        self.u8 = np.array([0, 1, 100, 200, 255], np.uint8)
        self.mask = np.array([True, False, True, True, False])
        self.long = np.sin(np.arange(300.0)) * 1e3
        self.row = self.q[1]
        self.last = None

    def integer_indices(self, k):
        return self.v[-k], self.q[k - 2], self.q[1, k - 3], self.q[k - 1][2], self.cube[1, -1, k % 4], self.v[k]

    def unusual_indices(self, k):
        return self.q[(k % 4, 1)], self.q[tuple(self.n[:2])], self.v[self.u8[1]], self.v[k > 2], self.v[k or 0.0]

    def slices(self, k):
        return self.v[k:], self.v[:-k], self.v[k::-2], self.q[k:9, ::-1], self.q[:, k % 3], self.cube[:, 1:k, ::2]

    def new_axes_and_ellipses(self, k):
        return self.v[None, :k], self.v[:k, np.newaxis], self.cube[..., k % 4], self.cube[k % 2, ..., None, 1]

    def masks(self, k):
        self.v[self.n > k] -= 1
        self.q[self.q > 0.1 * k] *= 0.5
        picked = self.v[self.mask & (self.n < k)], self.q[self.q > 0.05]
        return picked, self.q[self.n[:4] > k], self.q[:, self.n[2:] > 0]

    def masks_of_the_wrong_length(self, k):
        return self.q[self.mask[:k]]

    def fancy_indices(self, k):
        rows = np.arange(4)
        picked = self.v[[0, k - 1, -1]], self.q[rows, (rows + k) % 3]
        return picked, self.q[rows[:, None], [0, 2]], self.v[self.n + k // 2]

    def fancy_indices_among_slices(self, k):
        return self.cube[[0, 1], :, [k % 4, 0]], self.cube[k % 2, :, [1, 2]], self.q[1:, [k % 3]], self.v[[0] * k]

    def repeated_indices(self, k):
        tiles = np.array([0, k % 3, 2, 2])
        self.q[k % 4][tiles] += 0.5
        self.n[tiles] = np.arange(4)
        np.add.at(self.v, tiles, k)

    def failed_fancy_write_changes_nothing(self, k):
        self.v[[0, 2 * k]] = k

    def views_and_copies(self, k):
        view, copied, picked = self.q[1, :], self.q[1].copy(), self.q[[1]]
        view += k
        picked += 1
        self.q.T[0, 1] = self.q.ravel()[k] + 1
        self.q.reshape(-1)[k] = self.q.flatten()[-k]
        return copied, picked, self.row.sum()

    def attribute_aliases(self, k):
        self.last = self.v if k % 2 else np.copy(self.v)
        self.v += 1
        self.v = self.v * 0.5
        return self.last, np.asarray(self.v) is self.v, np.array(self.v) is self.v

    def overlap_in_place(self, k):
        self.v[1:] += k * self.v[:-1]
        self.n[:] = self.n[::-1]
        self.q[:3] -= self.q[:3].T
        self.q[0], self.q[k % 4] = self.q[k % 4], self.q[0]
        self.f32 -= self.f32[k % 5]

    def writes_cast(self, k):
        self.n[0], self.mask[1], self.f32[2] = -0.7 * k, k, 0.1 * k
        self.n[1:] = self.v[1:] * k
        self.n[1] += 0.5
        self.u8[0] = 100 * k - 100

    def writes_that_fail(self, k):
        self.n[0] = (1.5, np.nan, np.inf, None, True, self.v)[k]

    def in_place_operators_keep_the_dtype(self, k):
        self.f32 += k * self.v
        self.u8 -= k
        self.n += k if k % 2 else k / 2

    def broadcasting(self, k):
        return self.v[:k, None] * self.n, self.q - self.q[k % 4], self.cube * self.q.T, self.q + self.v[:k]

    def broadcasting_writes(self, k):
        self.q[:, 0] = k
        self.q[1:3] = self.v[:k]

    def dtypes_promote(self, k):
        return self.f32 * (k / 7), self.f32 * self.v[k % 5], self.u8 - k, self.u8 + self.n, self.mask * k, self.u8 / 2

    def elementwise_edges(self, k):
        return self.n // k, self.n % (k - 3), self.v / k, self.v**k, self.mask + (self.n > k), ~self.mask, -self.u8

    def truth_of_an_array(self, k):
        return k in self.n, np.array_equal(self.n[:k], [3, 0]), np.allclose(self.v, k), 1 if self.v[1:k] > 0 else 0

    def reductions_along_axes(self, k):
        axis = k % 3 - 1
        return self.q.max(axis=axis), self.q.sum(axis, keepdims=True), self.q.argmin(axis), self.cube.mean(axis=k - 2)

    def reduction_dtypes(self, k):
        return self.u8[:k].sum(), self.mask[:k].sum(), self.f32[:k].mean(), self.n[:k].prod(), self.cube.sum((0, -1))

    def reductions_of_nothing(self, k):
        v = self.v[2:k]
        return v.sum(), v.any(), np.all(v > 1), np.cumsum(v), v.argmax() if k % 2 else v.max()

    def order_of_summation(self, k):
        x = self.long[: 59 * k + 5]
        return x.sum(), sum(x), x[::3].mean(), x.std(), np.var(x, ddof=1), x.astype(np.float32).sum(), np.median(x)

    def nan_in_reductions(self, k):
        v = np.where(self.n == k, np.nan, self.v)
        return v.max(), v.argmax(), np.argmin(v), max(v), np.nanmax(v), np.sort(v), np.maximum(v, 0), np.nan_to_num(v)

    def products(self, k):
        v, q = self.v[:3] + k, self.q
        return v @ v, np.dot(q, v), np.matmul(q.T, q), np.outer(v, self.n), self.n.dot(self.n), np.linalg.norm(v)

    def products_of_other_shapes(self, k):
        return np.dot(self.long[k:], self.long[k:]), self.cube @ self.q, self.f32[k:] @ self.f32[k:]

    def products_of_the_wrong_shapes(self, k):
        return self.q @ self.v[:k] if k % 2 else np.dot(self.v[:k], self.q)

    def softmax(self, k):
        h = self.q * 400 * k
        e = np.exp(h - np.max(h, axis=1, keepdims=True))
        return e / e.sum(axis=1).reshape((-1, 1)), 1 / (1 + np.exp(h[0])), np.log(e[1]), np.tanh(self.f32 * k)

    def searching(self, k):
        v = self.v[: k + 1]
        return np.where(v == v.max())[0], np.flatnonzero(v > 0), np.nonzero(self.q > k / 9), np.argwhere(self.n > k)

    def where_and_clip(self, k):
        chosen = np.where(self.mask, k, 0.5), np.where(self.n > k, self.f32, 0), np.where(k > 2, 1, 0)
        return chosen, np.clip(self.n, 0.5, k + 0.5), self.n.clip(2, k), np.clip(self.f32, None, 0.1 * k)

    def sorting_at_ties(self, k):
        ties = np.arange(8 * k) % 3
        return np.argsort(ties), np.argsort(-ties, kind="stable"), self.v.argsort()[::-1][:k], np.unique(ties)

    def counting_and_binning(self, k):
        bins = np.linspace(0, 4, 5)
        return np.bincount(self.n[:k] + 2), np.digitize(k, bins), np.searchsorted(bins, k), np.count_nonzero(self.n - k)

    def reshaping(self, k):
        q = self.q.reshape(k, -1)
        return q, q.shape, q.size, len(q), q.squeeze(), np.expand_dims(q, 1).ndim, self.cube.transpose(2, 0, 1).ravel()

    def casts(self, k):
        v = self.v * k
        return v.astype(int), v.astype(bool), (self.n * k).astype(np.uint8), np.round(v, 1), v.tolist(), np.floor(v)

    def flat_indices(self, k):
        return np.unravel_index(2 * k, self.q.shape), np.ravel_multi_index((k, k % 3), (4, 3))

    def joining(self, k):
        v = self.v[:k]
        return np.concatenate([v, self.n]), np.append(self.n, k), np.hstack((v, 1)), np.stack([v, -v], axis=1)

    def rearranging(self, k):
        return np.roll(self.v, k), np.tile(self.n, k), np.repeat(self.v, k), np.diff(self.n[:k]), np.delete(self.v, k)

    def constructors(self, k):
        made = np.zeros((k, 2), dtype=int), np.full(2, k), np.full_like(self.n, k / 2), np.zeros_like(self.f32)
        return made, np.eye(6)[k], np.arange(0, k / 10, 0.1), np.linspace(0, 1, k), np.ones(k - 1)

    def lists_as_arguments(self, k):
        items = [1, k, 2.5 if k % 2 else True]
        return np.max(items), np.mean(items), np.sum(items), np.dot(items, items), self.q * items, np.array(items[:k])

    def nested_lists(self, k):
        return np.array([self.f32[0], k]), np.array((self.n, self.v * k)), np.array([[1, 2], [k] * (k % 3)])

    def writes_through_rows(self, k):
        for row, x in zip(self.q, self.v, strict=False):
            row[k % 3] += x
            x += 1
        np.multiply(self.v, k, out=self.v)
        self.n.fill(k)
        return [row.argmax() for row in self.q]

    def linear_algebra(self, k):
        matrix = np.diag([1.0, k, 2.0]) + np.triu(self.q[:3], 1)
        return np.trace(matrix), np.linalg.solve(matrix, self.v[:3]), np.linalg.inv(matrix)

    def rows_by_an_array(self, k):
        return self.q[self.n[: k % 4] - k], self.q.T[[k % 3, -1]], self.cube[1, self.u8[:2], ::2]
