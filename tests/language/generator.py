"""Random `Cases` classes, drawn from a small grammar.

Python ints stay far below 64 bits: an expression multiplies at most four leaves, `int()` and `round()` see only
clamped values, and a stored int passes through a modulo or a clamp. Loops turn at most five times, two deep.
"""

import random
import re

HEADER = """\
import math
import random

import numpy as np


class Cases:
    def __init__(self):
        self.f64 = np.array([0.15, -2.5, 0.0, 3.5, 3.5, 7.0])
        self.f32 = np.array([0.1, -1.5, 2.0, 0.0, 1 / 3, 9.0], np.float32)
        self.i64 = np.array([3, -7, 0, 1, 3, 12])
        self.i32 = np.array([-4, 0, 2, 9, 2, -1], np.int32)
        self.i8 = np.array([-128, -3, 0, 1, 100, 127], np.int8)
        self.u8 = np.array([0, 1, 3, 128, 200, 255], np.uint8)
        self.flags = np.array([True, False, True, True, False, False])
        self.grid = np.arange(36).reshape(6, 6) % 7 / 4
        self.items = [2, 0.5, -3, True, 4, -1.25]
        self.table = {0: 1, 1: -0.5, 2: 3, 4: 2.5}
        self.total = 0
        self.last = None
        self.old = np.random.RandomState(1)
        self.rng = np.random.default_rng(2)
        self.py = random.Random(3)
"""

# Alternatives are separated by " ¦ ". The first of each rule's two strings ends the recursion, the second continues it.
# The locals are n and m (Python ints), x and y (numbers of any type), p (a number or None), v (an array of six) and
# xs (a list that is never empty).
RULES = {
    "int": (
        "k ¦ k ¦ n ¦ m ¦ <turn> ¦ 0 ¦ 1 ¦ 2 ¦ 7 ¦ (-3) ¦ self.old.randint(5) ¦ self.py.randint(-2, 2)",
        "(<int> + <int>) ¦ (<int> - <int>) ¦ (<int> * <int>) ¦ (<int> // <divisor>) ¦ (<int> % <divisor>)"
        " ¦ (<int> <bit> <int>) ¦ (<int> >> k) ¦ (<small> << k) ¦ abs(<int>) ¦ int(<bool>) ¦ len(<list>)"
        " ¦ int(max(-50, min(50, <number>))) ¦ round(max(-50, min(50, <number>)))",
    ),
    "float": (
        "0.5 ¦ 0.1 ¦ (-2.5) ¦ 3.0 ¦ (k / 4) ¦ self.rng.random() ¦ self.old.randn() ¦ self.py.uniform(-1, k)",
        "float(<number>) ¦ (<int> / <divisor>) ¦ math.sqrt(abs(<float>)) ¦ math.atan(<number>) ¦ (0.9 ** <small>)"
        " ¦ round(<float>, 1) ¦ (<float> * <float>)",
    ),
    "bool": (
        "(k > 2) ¦ (k % 2 == 0) ¦ (n < m) ¦ (x > y) ¦ (p is None) ¦ (self.last is None) ¦ self.flags[<index>]"
        " ¦ (self.old.rand() < 0.5)",
        "(<number> <compare> <number>) ¦ (<number> <compare> <number>) ¦ (<int> <= <number> < <number>)"
        " ¦ (not <number>) ¦ (<bool> and <bool>) ¦ (<bool> or <bool>) ¦ (<bool> <bit> <bool>) ¦ (<bool> is True)"
        " ¦ (<int> in self.table) ¦ (<number> in <list>) ¦ <mask>.any() ¦ all(e > <number> for e in <list>)",
    ),
    "number": (
        "x ¦ y ¦ x ¦ y ¦ <int> ¦ <float> ¦ <field>[<index>] ¦ <field>[<index>] ¦ v[<index>] ¦ xs[-1] ¦ self.total"
        " ¦ self.items[<index>] ¦ self.grid[<index>, <index>] ¦ self.rng.integers(4)",
        "(<number> + <number>) ¦ (<number> - <number>) ¦ (<number> * <number>) ¦ (<number> <divide> <divisor>)"
        " ¦ (<number> <divide> <field>[<index>]) ¦ (<number> + <bool>) ¦ (-<number>) ¦ abs(<number>) ¦ <int> ¦ <float>"
        " ¦ <extreme>(<number>, <number>) ¦ (<number> if <bool> else <number>) ¦ (<number> or <number>)"
        " ¦ (<number> if p is None else p) ¦ (self.last or <number>) ¦ self.table.get(<int>, <number>) ¦ <risky>"
        " ¦ <array>.<reduce>() ¦ <array>[<slice>].sum() ¦ np.<reduce>(<list>) ¦ <extreme>(<list>) ¦ sum(<list>)"
        " ¦ (<array> @ <array>) ¦ np.clip(<number>, -1, 2.5) ¦ self.old.choice(<list>) ¦ self.py.choice(<list>)",
    ),
    "array": (
        "v ¦ v ¦ <field> ¦ <field> ¦ self.grid[<index>] ¦ self.grid[:, <index>] ¦ self.rng.normal(size=6)",
        "(<array> + <array>) ¦ (<array> - <number>) ¦ (<number> * <array>) ¦ (<array> <divide> <divisor>)"
        " ¦ (<array> * <mask>) ¦ <array>[::-1] ¦ np.abs(<array>) ¦ np.where(<mask>, <array>, <number>)"
        " ¦ np.maximum(<array>, <number>) ¦ np.cumsum(<array>) ¦ <array>.astype(np.float32) ¦ np.array(self.items)"
        " ¦ self.grid.<reduce>(axis=k % 2) ¦ <array>[self.old.permutation(6)]",
    ),
    "mask": ("self.flags ¦ (v > k)", "(<array> <compare> <number>) ¦ (~<mask>) ¦ (<mask> <bit> <mask>)"),
    "list": (
        "xs ¦ xs ¦ self.items ¦ self.items[k:] ¦ list(self.table.values()) ¦ list(range(k + 1))",
        "[<number>, <number>] ¦ (<list> + <list>) ¦ sorted(<list>) ¦ [e + <number> for e in <list>]"
        " ¦ ([e for e in <list> if e <compare> <number>] or [k]) ¦ [<number> for _ in range(k % 3 + 1)]"
        " ¦ list(<field>[k:]) ¦ <list>[::-2]",
    ),
}
WORDS = {
    "field": "self.f64 ¦ self.f64 ¦ self.f32 ¦ self.f32 ¦ self.i64 ¦ self.i64 ¦ self.i32 ¦ self.i8 ¦ self.u8",
    "index": "k ¦ k ¦ -k ¦ k - 1 ¦ 0 ¦ -1 ¦ 3 ¦ n % 6 ¦ m % 6 ¦ <turn> ¦ v.argmax()",
    "slice": "k: ¦ :k ¦ 1:-1 ¦ ::2 ¦ k::-1 ¦ n:m",
    "small": "(k - 2) ¦ (n % 3) ¦ <turn>",
    "divisor": "2 ¦ 3 ¦ 5 ¦ (k + 1) ¦ (k + 1) ¦ (-2) ¦ (2 * k - 5) ¦ (k - 3)",
    "risky": "(p + 1) ¦ xs[k] ¦ self.table[k] ¦ self.f64[n] ¦ math.log(k)",
    "divide": "/ ¦ / ¦ // ¦ %",
    "bit": "& ¦ | ¦ ^",
    "compare": "< ¦ <= ¦ == ¦ != ¦ > ¦ >=",
    "extreme": "min ¦ max",
    "reduce": "sum ¦ max ¦ min ¦ mean ¦ argmax",
    "kept": "<number> % 11 ¦ <number> % 11 ¦ min(max(<number>, -20), 20.0) ¦ <int> % 13 - 4 ¦ <float>"
    " ¦ <field>[<index>]",
    "statement": "n = <int> % 9 ¦ m = <int> % 11 - 5 ¦ x = <kept> ¦ x = <kept> ¦ y = <kept> ¦ x, y = y, x"
    " ¦ y += <small> ¦ x *= <float> ¦ y = <int> > k ¦ p = <kept> ¦ p = None if <bool> else x"
    " ¦ self.last = p ¦ self.total = <kept>"
    " ¦ v = <array> ¦ v = <array>.copy() ¦ v[<index>] = <kept> ¦ v[<slice>] += k ¦ <field>[<index>] = <kept>"
    " ¦ self.f64[<mask>] = <number> ¦ self.f32 += <array> ¦ self.f64[1:] -= <array>[:-1] ¦ self.i64[[0, k, 0]] += n"
    " ¦ self.grid[<index>, <index>] += 0.1 * <number> ¦ self.grid[<index>] = <array> ¦ self.flags[<index>] = <bool>"
    " ¦ xs.append(<kept>) ¦ xs[-1] = <kept> ¦ xs = [e % 11 for e in <list>[:6]] ¦ self.items[<index>] = <kept>"
    " ¦ self.table[<int> % 6] = <kept> ¦ self.py.shuffle(xs)",
    "loop": "for <new> in range(k): ¦ for <new> in range(k, 0, -2): ¦ for <new>, y in enumerate(<field>[:3]):"
    " ¦ for <new>, x in enumerate(self.items[<slice>][:4]):",
}
FIRST = {"n": "k + 1", "m": "2 - k", "x": "k", "y": "k / 2", "p": "None", "v": "self.f64 * k", "xs": "[k, 1.5]"}


def expand(rng: random.Random, text: str, depth: int, loops: int) -> str:
    """Replaces each <symbol> in the text, nesting at most `depth` operations, inside `loops` loops."""

    def choose(match: re.Match) -> str:
        symbol = match[1]
        if symbol == "turn":
            return f"i{rng.randrange(loops)}" if loops else "k"
        if symbol == "new":
            return f"i{loops}"
        if symbol in WORDS:
            return expand(rng, rng.choice(WORDS[symbol].split(" ¦ ")), depth, loops)
        deeper = depth > 0 and rng.random() < 0.7
        return expand(rng, rng.choice(RULES[symbol][deeper].split(" ¦ ")), depth - 1, loops)

    return re.sub(r"<([a-z]+)>", choose, text)


def statement(rng: random.Random, nesting: int = 0, loops: int = 0) -> list[str]:
    """The lines of one simple or compound statement."""

    def line(text: str) -> str:
        return expand(rng, text, 2, loops)

    def block(inner_loops: int = loops) -> list[str]:
        return ["    " + text for _ in range(rng.randint(1, 2)) for text in statement(rng, nesting + 1, inner_loops)]

    kind = rng.random() * (1 + nesting) if nesting < 2 else 1
    if kind < 0.08:
        return [line("if <bool>:"), *block()]
    if kind < 0.18:
        return [line("if <bool>:"), *block(), "else:", *block()]
    if kind < 0.3:
        leave = [line("    if <bool>:"), "        " + rng.choice(["break", "continue"])] if rng.random() < 0.3 else []
        return [line("<loop>"), *leave, *block(loops + 1)]
    if kind < 0.33:
        turn = f"i{loops}"
        return [f"{turn} = 0", line(f"while {turn} < 3 and <bool>:"), f"    {turn} += 1", *block(loops + 1)]
    if kind < 0.36:
        return ["try:", line("    x = <risky>"), "except (LookupError, TypeError):", *block()]
    return [line("<statement>")]


def method(rng: random.Random, name: str) -> str:
    """A method of three to eight statements: one sets the locals in use, and the last returns them."""
    body = [text for _ in range(rng.randint(1, 6)) for text in statement(rng)]
    result = expand(rng, rng.choice(["<number>", "<number>", "<bool>", "<array>", "<list>"]), 2, 0)
    words = set(re.findall(r"\w+", " ".join([*body, result])))
    names = [local for local in FIRST if local in words] or ["x"]
    first = f"{', '.join(names)} = {', '.join(FIRST[local] for local in names)}"
    lines = [first, *body, f"return {', '.join([result, *names])}"]
    return f"\n    def {name}(self, k):\n" + "".join(f"        {text}\n" for text in lines)


def source_of(seed: int, count: int) -> str:
    """The text of a module whose class `Cases` has `count` random methods."""
    rng = random.Random(seed)
    return HEADER + "".join(method(rng, f"case_{i}") for i in range(count))
