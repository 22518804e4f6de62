"""Each thing that the compiler assumes of CPython's and NumPy's memory."""

import ctypes
import random
import subprocess
import sys
import types

import numpy as np
import pytest

from rlglue.compiler import layouts
from rlglue.compiler.library import draws
from rlglue.compiler.registry import NATIVES


def read(value, distance, kind=ctypes.c_size_t):
    return kind.from_address((value if type(value) is int else id(value)) + distance).value


def test_objects_tuples_and_numpys_numbers():
    pair, number = (1, 2), np.float32(1.5)
    assert read(pair, layouts.CLASS) == id(tuple) and read(pair, layouts.LENGTH) == 2
    assert read(number, layouts.NUMBER, ctypes.c_float) == 1.5


def test_arrays():
    array = np.zeros((5, 7), ">i4")[:, ::2]
    assert read(array, layouts.ARRAY_DATA) == array.ctypes.data and read(array, layouts.ARRAY_NDIM, ctypes.c_int) == 2
    assert read(read(array, layouts.ARRAY_SHAPE), 8) == 4 and read(read(array, layouts.ARRAY_STRIDES), 0) == 28
    dtype = read(array, layouts.ARRAY_DTYPE)
    assert read(dtype, layouts.DTYPE_CLASS) == id(np.int32)
    assert read(dtype, layouts.DTYPE_BYTE_ORDER, ctypes.c_char) == b">"
    mask = layouts.CONTIGUOUS | layouts.ALIGNED | layouts.WRITABLE
    flags = [
        read(it, layouts.ARRAY_FLAGS, ctypes.c_int) & mask for it in (array, np.broadcast_to(array.copy(), (5, 4)))
    ]
    assert flags == [layouts.ALIGNED | layouts.WRITABLE, layouts.ALIGNED | layouts.CONTIGUOUS]


def test_the_words_that_describe_arrays_lists_and_objects():
    class Plain:
        pass

    array, items = np.zeros((5, 7))[:, ::2], [1.5, "a"]
    assert [*map(layouts.word, layouts.places_of_array(array))][-4:] == [5, 4, 56, 16]
    assert [*map(layouts.word, layouts.places_of_list(items))][-2:] == [*map(id, items)]
    for value in (Plain(), types.SimpleNamespace()):
        assert [id(type(value)), id(vars(value))] == [*map(layouts.word, layouts.places_of_object(value))]


@pytest.mark.parametrize("cls", [np.random.Generator, np.random.RandomState, random.Random])
def test_each_generator_is_shared_and_so_draws_natively(cls):
    assert layouts.can_share(cls) and NATIVES[cls.random][0].function.__module__ == draws.__name__


def test_a_generator_that_has_moved_is_noticed(monkeypatch):
    for name in ("GENERATOR_BITS", "RANDOM_STATE_BITS", "TWISTER_POSITION"):
        monkeypatch.setattr(layouts, name, getattr(layouts, name) + 8)
    assert not any(map(layouts.can_share.__wrapped__, (np.random.Generator, np.random.RandomState, random.Random)))


def test_the_functions_of_a_bit_generator():
    generator = np.random.default_rng(0)
    interface, places = generator.bit_generator.ctypes, (layouts.NEXT_UINT64, layouts.NEXT_UINT32, layouts.NEXT_DOUBLE)
    functions = (interface.next_uint64, interface.next_uint32, interface.next_double)
    assert [read(generator, layouts.GENERATOR_BITS + place) for place in places] == [
        ctypes.cast(function, ctypes.c_void_p).value for function in functions
    ]


def test_a_copy_of_a_random_state_is_refilled_only_once_it_is_unused():
    original = np.random.RandomState(1)
    original.randn()
    first, second = layouts.deep_copy(original), layouts.deep_copy(original)
    assert first is not second and first.randn(3).tolist() == second.randn(3).tolist() == original.randn(3).tolist()
    count = len(layouts._SPARE_GENERATORS)
    del first
    assert layouts.deep_copy(original).randn() == original.randn() and len(layouts._SPARE_GENERATORS) == count


def test_numpys_inner_loops():
    loop, data = layouts.ufunc_loop(np.hypot, (np.float64,) * 3)
    numbers = np.array([3.0, 4.0, 0.0])
    places, steps = np.array([numbers.ctypes.data + 8 * n for n in range(3)]), np.zeros(3, np.intp)
    call = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)(loop)
    call(places.ctypes.data, ctypes.addressof(count := ctypes.c_ssize_t(1)), steps.ctypes.data, data)
    assert numbers[2] == 5 and count.value == 1 and layouts.ufunc_loop(np.hypot, (np.int8,) * 3) is None


def test_compiling_leaves_other_users_of_llvm_alone():
    pytest.importorskip("numba")
    code = (
        "import sys, agents, environments, experiments\n"
        "experiments.Experiment(environments.Maze, agents.RandomAgent, total_steps=9).train()\n"
        "assert 'numba' not in sys.modules\n"
        "import numba\n"
        "assert numba.njit(lambda x: 2 * x)(4) == 8\n"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
