"""Random draws that take the same bits from the same generators as Python's would, and so keep its stream."""

import collections
import math
import random
from typing import Any

import numpy as np

from rlglue.compiler import layouts
from rlglue.compiler.kinds import Address, Scalar
from rlglue.compiler.library.arrays import (
    as_shape,
    class_of_numbers,
    depth_of,
    empty,
    flat,
    is_numeric,
    is_shape,
    non_empty,
)
from rlglue.compiler.library.numbers import INTEGERS, NUMBERS
from rlglue.compiler.library.sequences import in_python
from rlglue.compiler.primitives import address_of, at_compile_time, cast, draw, kind_of, machine, peek, poke
from rlglue.compiler.registry import implements, optimised

Generator, RandomState = np.random.Generator, np.random.RandomState


def method(cls: Any, *names: str) -> Any:
    """Implement methods of a generator, provided that its state is where we expect it."""
    classes = cls if isinstance(cls, tuple) else (cls,)
    targets = [
        getattr(owner, name) for owner in classes for name in names if hasattr(owner, name) and layouts.can_share(owner)
    ]
    return implements(*targets) if targets else lambda function: function


def _bits(generator: Any) -> Any:
    return address_of(generator) + (
        layouts.RANDOM_STATE_BITS if isinstance(generator, RandomState) else layouts.GENERATOR_BITS
    )


@optimised("alwaysinline")
def _next(generator: Any, function: Any, cls: Any) -> Any:
    bits = _bits(generator)
    return draw(peek(bits + function, Address, "constant"), cls, peek(bits, Address, "constant"))


def _unit(generator: Any) -> Any:
    return _next(generator, layouts.NEXT_DOUBLE, float)


def _up_to(generator: Any, top: Any) -> Any:
    """One of 0 to `top`, by masking and rejection."""
    if top == 0:
        return 0
    mask = top
    for shift in (1, 2, 4, 8, 16, 32):
        mask |= machine("lshr", mask, shift)
    while True:
        word = (
            _next(generator, layouts.NEXT_UINT64, int)
            if top > 0xFFFFFFFF
            else cast(_next(generator, layouts.NEXT_UINT32, np.uint32), int)
        )
        if word & mask <= top:
            return word & mask


def _below(generator: Any, count: Any) -> Any:
    if isinstance(generator, RandomState):
        return _up_to(generator, count - 1)
    return draw("random_bounded_uint64", int, _bits(generator), 0, count - 1, 0, np.int32(0))


def _standard_normal(generator: Any) -> Any:
    """RandomState's is the polar method, which makes two at a time."""
    if not isinstance(generator, RandomState):
        return draw("random_standard_normal", float, _bits(generator))
    state = address_of(generator)
    if peek(state + layouts.HAS_SPARE_NORMAL, np.int32):
        spare = peek(state + layouts.SPARE_NORMAL, float)
        poke(state + layouts.HAS_SPARE_NORMAL, np.int32(0))
        poke(state + layouts.SPARE_NORMAL, 0.0)
        return spare
    while True:
        x, y = 2.0 * _unit(generator) - 1.0, 2.0 * _unit(generator) - 1.0
        if 0.0 < (square := x * x + y * y) < 1.0:
            factor = math.sqrt(-2.0 * math.log(square) / square)
            poke(state + layouts.HAS_SPARE_NORMAL, np.int32(1))
            poke(state + layouts.SPARE_NORMAL, factor * x)
            return factor * y


@at_compile_time
def _integer_class(kind: Any) -> type:
    """RandomState fills arrays with C's long, which has 32 bits on Windows."""
    return np.long if issubclass(kind.cls, RandomState) else np.int64


def _many(one: Any, size: Any, cls: Any) -> Any:
    """One draw, or an array of them."""
    if size is None:
        return one()
    if not is_shape(size):
        return NotImplemented
    result = empty(as_shape(size), cls)
    for position in range(result.size):
        flat(result)[position] = one()
    return result


@method((Generator, RandomState), "random", "random_sample")
def unit(generator: Any, size: Any = None) -> Any:
    return _many(lambda: _unit(generator), size, np.float64)


@method(RandomState, "rand")
def rand(generator: Any, *shape: Any) -> Any:
    return unit(generator, shape or None)


@method((Generator, RandomState), "uniform")
def uniform(generator: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    if not (isinstance(low, NUMBERS) and isinstance(high, NUMBERS)):
        return NotImplemented
    width = float(high) - float(low)
    if not math.isfinite(width):
        raise OverflowError("Range exceeds valid bounds")
    if width < 0 and isinstance(generator, Generator):
        raise ValueError("high - low < 0")
    return _many(lambda: float(low) + width * _unit(generator), size, np.float64)


@method((Generator, RandomState), "standard_normal")
def standard_normal(generator: Any, size: Any = None) -> Any:
    return _many(lambda: _standard_normal(generator), size, np.float64)


@method(RandomState, "randn")
def randn(generator: Any, *shape: Any) -> Any:
    return standard_normal(generator, shape or None)


@method((Generator, RandomState), "normal")
def normal(generator: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    if not (isinstance(loc, NUMBERS) and isinstance(scale, NUMBERS)):
        return NotImplemented
    if math.copysign(1.0, scale) < 0 and scale == scale:
        raise ValueError("scale < 0")
    return _many(lambda: float(loc) + float(scale) * _standard_normal(generator), size, np.float64)


@method((Generator, RandomState), "randint", "integers")
def integers(generator: Any, low: Any, high: Any = None, size: Any = None) -> Any:
    if not (isinstance(low, INTEGERS) and (high is None or isinstance(high, INTEGERS))):
        return NotImplemented
    first, stop = (0, int(low)) if high is None else (int(low), int(high))
    if stop <= first and (size is None or math.prod(as_shape(size))):
        raise ValueError("low >= high")
    cls = int if isinstance(generator, RandomState) else np.int64
    return _many(lambda: cls(first + _below(generator, stop - first)), size, _integer_class(kind_of(generator)))


@method(RandomState, "binomial")
def binomial(generator: Any, n: Any, p: Any) -> Any:
    """By inversion, as NumPy does while few successes are expected."""
    if not (isinstance(n, INTEGERS) and isinstance(p, NUMBERS)):
        return NotImplemented
    n, rare = int(n), min(float(p), 1.0 - float(p))
    if not (n >= 0 and rare >= 0 and n * rare <= 30):
        return in_python(0, RandomState.binomial, generator, n, p)
    common = 1.0 - rare
    bound = int(min(float(n), n * rare + 10.0 * math.sqrt(n * rare * common + 1)))
    while True:
        count, chance, left = 0, math.exp(n * math.log(common)), _unit(generator)
        while left > chance and count <= bound:
            count, left = count + 1, left - chance
            chance = (n - count + 1) * rare * chance / (count * common)
        if count <= bound:
            return count if p <= 0.5 else n - count


def _cumulative(p: Any, count: Any) -> Any:
    """The distribution function, after NumPy's checks."""
    tolerance = 0.00034526698 if isinstance(p, np.ndarray) and p.dtype.type is np.float32 else 2.0**-26
    result = np.array(p, float)
    if result.ndim != 1 or len(result) != count:
        raise ValueError("a and p must have same size")
    total, is_negative = 0.0, False
    for position in range(count):
        is_negative |= bool(result[position] < 0)
        result[position] = total = total + float(result[position])
    if total != total or is_negative or abs(total - 1.0) > tolerance:
        raise ValueError("probabilities contain NaN, are negative or do not sum to 1")
    return result


def _weighted(generator: Any, cumulative: Any) -> Any:
    chance, low, high = _unit(generator), 0, len(cumulative)
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if chance < cumulative[middle] / cumulative[-1] else (middle + 1, high)
    return low


@method((Generator, RandomState), "choice")
def choice(generator: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    if not (
        isinstance(a, INTEGERS)
        or depth_of(kind_of(a)) == 1
        or (isinstance(generator, Generator) and depth_of(kind_of(a)) > 1)
    ):
        return _choice_of_objects(generator, a, size, replace, p)
    if not (size is None or is_shape(size)) or not (p is None or depth_of(kind_of(p)) == 1):
        return NotImplemented
    count = int(a) if isinstance(a, INTEGERS) else len(a)
    if count <= 0 and (size is None or math.prod(as_shape(size))):
        raise ValueError("a cannot be empty or below 1 unless no samples are taken")
    if not replace:
        chosen = _without_replacement(generator, count, size, p)
    elif p is None:
        chosen = _many(lambda: _below(generator, count), size, _integer_class(kind_of(generator)))
    else:
        cumulative = _cumulative(p, count)
        chosen = _many(lambda: _weighted(generator, cumulative), size, _integer_class(kind_of(generator)))
    if isinstance(a, INTEGERS):
        return chosen
    if size is None and not isinstance(a, np.ndarray) and depth_of(kind_of(a)) == 1:  # spare the array of the options
        return cast(a[chosen], np.int64 if isinstance(a, range) else class_of_numbers(a) or _no_options())
    return non_empty(a)[chosen]


def _no_options() -> Any:
    raise ValueError("a cannot be empty unless no samples are taken")


def _choice_of_objects(generator: Any, a: Any, size: Any, replace: Any, p: Any) -> Any:
    """NumPy would put them in an array and take them out again."""
    if size is None and isinstance(a, list | tuple) and _are_plain(kind_of(a)):
        return a[generator.choice(len(a), None, replace, p)]
    return NotImplemented


@at_compile_time
def _are_plain(kind: Any) -> bool:
    parts = kind.items if hasattr(kind, "items") else [kind.field("item").kind]
    return not any(
        isinstance(member, Scalar) or (hasattr(member.cls, "__len__") and member.cls is not str)
        for part in parts
        for member in part.members
    )


def _without_replacement(generator: Any, count: Any, size: Any, p: Any) -> Any:
    if size is not None and p is None and isinstance(generator, RandomState):
        shape = as_shape(size)
        if math.prod(shape) > count:
            raise ValueError("Cannot take a larger sample than population when 'replace=False'")
        return generator.permutation(count)[: math.prod(shape)].reshape(shape)
    example = 0 if size is None else np.zeros(as_shape(size), _integer_class(kind_of(generator)))
    return in_python(example, type(generator).choice, generator, count, size, replace=False, p=p)


@method((Generator, RandomState), "shuffle")
def shuffle(generator: Any, x: Any) -> Any:
    if not (isinstance(x, list | collections.deque) or (isinstance(x, np.ndarray) and depth_of(kind_of(x)) == 1)):
        return NotImplemented
    for last in range(len(x) - 1, 0, -1):
        other = _up_to(generator, last)
        x[last], x[other] = x[other], x[last]
    return None


@method((Generator, RandomState), "permutation")
def permutation(generator: Any, x: Any) -> Any:
    if not is_numeric(x) or depth_of(kind_of(x)) > 1:
        return NotImplemented
    result = np.array(range(int(x)), _integer_class(kind_of(generator))) if isinstance(x, INTEGERS) else np.array(x)
    shuffle(generator, result)
    return result


def _word(twister: Any) -> Any:
    """The next 32 bits of Python's own Mersenne Twister (Matsumoto and Nishimura, 1998)."""
    place, words = address_of(twister) + layouts.TWISTER_POSITION, address_of(twister) + layouts.TWISTER_WORDS
    position = int(peek(place, np.int32))
    if position >= 624:
        _twist(words)
        position = 0
    poke(place, np.int32(position + 1))
    y = int(peek(words + 4 * position, np.uint32))
    y ^= y >> 11
    y ^= y << 7 & 0x9D2C5680
    y ^= y << 15 & 0xEFC60000
    return y ^ y >> 18


@optimised("noinline")
def _twist(words: Any) -> None:
    for k in range(624):
        here, following, far = (int(peek(words + 4 * ((k + ahead) % 624), np.uint32)) for ahead in (0, 1, 397))
        y = here & 0x80000000 | following & 0x7FFFFFFF
        poke(words + 4 * k, np.uint32(far ^ y >> 1 ^ (0x9908B0DF if y & 1 else 0)))


def _python_below(twister: Any, count: Any) -> Any:
    bits = 0
    while count >> bits:
        bits += 1
    while True:
        number = _word(twister) >> 32 - bits if bits <= 32 else _word(twister) | _word(twister) >> 64 - bits << 32
        if number < count:
            return number


@method(random.Random, "random")
def python_unit(twister: Any) -> Any:
    return ((_word(twister) >> 5) * 67108864.0 + (_word(twister) >> 6)) * (1.0 / 9007199254740992.0)


@method(random.Random, "uniform")
def python_uniform(twister: Any, a: Any, b: Any) -> Any:
    return a + (b - a) * python_unit(twister)


@method(random.Random, "randrange")
def python_range(twister: Any, start: Any, stop: Any = None, step: Any = 1) -> Any:
    if not (isinstance(start, INTEGERS) and (stop is None or isinstance(stop, INTEGERS))):
        return NotImplemented
    options = range(start) if stop is None else range(start, stop, step)
    if not options:
        raise ValueError("empty range for randrange()")
    return options[_python_below(twister, len(options))]


@method(random.Random, "randint")
def python_integer(twister: Any, a: Any, b: Any) -> Any:
    return python_range(twister, a, b + 1)


@method(random.Random, "choice")
def python_choice(twister: Any, seq: Any) -> Any:
    if len(seq) == 0:
        raise IndexError("Cannot choose from an empty sequence")
    return seq[_python_below(twister, len(seq))]


@method(random.Random, "shuffle")
def python_shuffle(twister: Any, x: Any) -> None:
    for last in range(len(x) - 1, 0, -1):
        other = _python_below(twister, last + 1)
        x[last], x[other] = x[other], x[last]


@method(random.Random, "sample")
def python_sample(twister: Any, population: Any, k: Any) -> Any:
    """As CPython: from a pool of what is left if the population is small, and else by drawing until one is new."""
    if isinstance(population, np.ndarray | dict | set):
        return NotImplemented
    count, result = len(population), []
    if not 0 <= k <= count:
        raise ValueError("Sample larger than population or is negative")
    if count <= 21 + (4 ** math.ceil(math.log(k * 3, 4)) if k > 5 else 0):
        pool = list(population)
        for left in range(count, count - k, -1):
            position = _python_below(twister, left)
            result.append(pool[position])
            pool[position] = pool[left - 1]
        return result
    taken: dict[int, None] = {}
    while len(taken) < k:
        taken[_python_below(twister, count)] = None
    return [population[position] for position in taken]


@implements(random.Random.choices)
def python_choices(twister: Any, population: Any, weights: Any = None, *, cum_weights: Any = None, k: Any = 1) -> Any:
    """Python picks the positions, so that the items stay the very objects that they are."""
    positions = in_python(
        [0], random.Random.choices, twister, range(len(population)), weights, cum_weights=cum_weights, k=k
    )
    return [population[at] for at in positions]
