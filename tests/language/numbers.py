"""Arithmetic on Python and NumPy scalars."""

import math

import numpy as np


class Cases:
    def __init__(self):
        self.ints = [-7, -1, 0, 1, 3, 8]
        self.floats = [-2.5, -0.0, 0.15, 0.5, 2.675, 1e10]
        self.special = [math.nan, math.inf, -math.inf, -0.0, 5e-324, 1e308]
        self.flags = np.array([True, False, True, True, False, False])
        self.i8 = np.array([-128, -7, 0, 1, 100, 127], np.int8)
        self.u8 = np.array([0, 1, 3, 128, 200, 255], np.uint8)
        self.i16 = np.array([-32768, -300, 0, 2, 300, 32767], np.int16)
        self.i32 = np.array([-(2**31), -5, 0, 7, 2**24 + 1, 2**31 - 1], np.int32)
        self.i64 = np.array([-(2**63), -7, 0, 3, 2**53 + 1, 2**63 - 1])
        self.u64 = np.array([0, 1, 5, 2**32, 2**53, 2**63], np.uint64)
        self.f32 = np.array([0.1, -2.5, 0.0, 1 / 3, 2**24, 3e38], np.float32)
        self.f64 = np.array([0.15, -2.5, 0.0, 3.5, np.nan, np.inf])
        self.total = 0

    def int_division_with_negatives(self, k):
        n = self.ints[k]
        return n // 2, n // -2, n % 3, n % -3, divmod(n, -4), n / 2, -n // 2, int(n / 2)

    def float_division_with_negatives(self, k):
        x = self.floats[k]
        return x // 0.1, x % 0.1, x % -1, divmod(x, -2), math.fmod(x, 2), (x + math.pi) % (2 * math.pi)

    def python_division_by_zero(self, k):
        return 7 // k if k == 0 else 7 % (k - 1), 7 / (k - 2), 7.5 % (k - 3), 7.5 // (k - 4.0)

    def numpy_division_by_zero(self, k):
        n, x = self.i64[k], self.f64[k]
        return 7 // n, 7 % n, 7 / n, n / 0, n // -1, 1.0 / x, x % 0, x // 0, x / x, divmod(x, k)

    def powers(self, k):
        n = self.ints[k]
        return n**k, 2**n, (-2) ** n, 0.9**n, k**0.5, -(n**2), pow(n, k, 5), self.f64[k] ** 0.5, self.i8[k] ** 2

    def powers_that_fail(self, k):
        return self.ints[k + 1] ** -1, 10.0 ** (310 - 100 * k), np.int64(2) ** (3 - k)

    def shifts_and_bits(self, k):
        n = self.ints[k]
        return n << k, n >> k, n >> 64 + k, n & 6, n | k, n ^ -1, self.u8[k] << 4, self.i8[k] >> 9, 1 << (4 - k)

    def rounding(self, k):
        x = self.floats[k]
        return round(x), round(x, 1), round(x, 2), round(x, 0), round(k + 0.5), round(10 * k - 25, -1), round(k)

    def numpy_rounding(self, k):
        x = self.f64[k]
        return round(x, 1), np.round(x), np.round(self.floats[k], 2), np.floor(k), np.ceil(x), np.rint(self.f32[k])

    def floats_to_ints(self, k):
        x = self.special[k] if k < 4 else -self.f64[k - 4]
        return int(x), math.floor(x), math.ceil(x), round(x)

    def conversions(self, k):
        x = self.floats[k]
        return int(x), math.trunc(x), bool(x), float(self.f32[k]), int(self.flags[k]), self.i8[k].item(), np.float32(x)

    def conversions_out_of_range(self, k):
        return self.i16[k].astype(np.uint8), np.int8(self.u8[k]), np.uint8(100 * k - 100)

    def exp_overflows(self, k):
        return np.exp(200.0 * k), math.exp(-200.0 * k), math.exp(200.0 * k)

    def math_domains(self, k):
        return math.log(k), math.sqrt(k - 2), math.acos(k / 4), math.log2(k), math.log(k, 3), math.log1p(k)

    def numpy_domains(self, k):
        return np.log(k), np.sqrt(k - 2), np.arccos(k / 4), np.sqrt(self.f32[k]), np.exp(self.i16[k]), np.sign(k - 2)

    def math_functions(self, k):
        x = self.floats[k]
        return math.cos(x), np.cos(x), math.tanh(x), np.tanh(x), math.atan2(x, -1), math.hypot(x, k), math.pow(x, k)

    def integer_functions(self, k):
        return math.gcd(self.ints[k], 12), math.isqrt(7 * k), math.comb(4, k), math.prod(range(1, k)), k.bit_length()

    def special_values(self, k):
        x = self.special[k]
        return math.isnan(x), np.isinf(x), math.isfinite(x), x * 0, x * 10, x / 2, -x, math.copysign(1, x), not x

    def numpy_bools_are_not_singletons(self, k):
        flag = self.flags[k]
        return flag is True, flag is not False, bool(flag) is True, (k > 2) is True, (self.f64[k] > 0) is True, not flag

    def sums_of_bools(self, k):
        a, b, c = self.flags[k], self.flags[k - 1], k > 2
        return a + b, a + c, c + c, a * b, a + 1, 1 - a, a * 0.5, c * c, sum([a, b]), sum([c]), -c, +c

    def bits_of_bools(self, k):
        a, c = self.flags[k], k > 2
        return ~a, ~c, a & c, c & True, c | k, a ^ a, abs(c), abs(a), "yes" if ~c else "no"

    def numpy_bools_do_not_subtract(self, k):
        if k == 0:
            return -self.flags[k]
        return (self.flags[k] if k % 2 else k > 2) - True

    def narrow_ints_wrap(self, k):
        u, i = self.u8[k], self.i8[k]
        return u - self.u8[3], 1.0 * (u - 4), -u, u * u, i + 1, abs(i), i // -1, self.i16[k] * 200, self.i32[k] + 1

    def python_ints_must_fit(self, k):
        return self.u8[k] + (100 * k - 100), self.u8[k] < 100 * k - 100

    def widths_promote(self, k):
        u, i, n, x = self.u8[k], self.i8[k], self.i64[k], self.f32[k]
        return u + i, i * self.i16[k], self.i32[k] - n, self.u64[k] + n, u / 2, u * 0.5, i + x, self.i32[k] + x, n + 1

    def float32_with_python_numbers(self, k):
        x = self.f32[k]
        return x + 0.1, 0.9 * x, x + 1, x / 3, x**2, x * 1e39, x == 0.1, float(x) == 0.1, x + self.f64[0], x * (k > 2)

    def comparisons_across_types(self, k):
        n = 2**53 + k
        return n == float(n), n > 2.0**53, np.int64(n) == float(n), self.u64[k] > self.i64[k], self.u8[k] == -1

    def min_and_max_keep_the_type(self, k):
        return max(k, 2.0), max(2.0, k), min(k, True), max(self.f32[k], 0), min(max(self.f64[k], -1), 1.0), max(0, -0.0)

    def nan_in_extremes(self, k):
        x = self.special[k]
        return max(x, 1.0), max(1.0, x), min([2.0, x, 1.0]), np.maximum(1, x), np.fmax(x, 1), np.argmax([1.0, x, 2.0])

    def ufuncs_on_scalars(self, k):
        x = self.floats[k]
        return np.abs(k - 3), np.clip(k, 1, 3), np.clip(k, 0.5, 2.5), np.minimum(k, x), np.square(k), np.power(x, 2)

    def closeness(self, k):
        x = 0.1 * k
        return x == k / 10, math.isclose(x, k / 10), np.isclose(x, 0.3), sum([0.1] * k), math.fsum([0.1] * k)

    def accumulator_changes_type(self, k):
        self.total += (True, 2, 0.5, self.f32[0], self.i8[4], self.f64[0])[k]
        return self.total

    def none_is_not_a_number(self, k):
        x = None if k % 3 == 0 else k / 2
        return x == 1, x + 1 if k < 3 else x < 2
