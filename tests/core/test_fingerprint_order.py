"""A fingerprint does not depend on where objects lie in memory, which differs between processes."""

from rlglue.fingerprint import Reach


def test_the_order_of_classes_in_a_set_does_not_matter():
    def digest(*hashes):
        meta = type("Meta", (type,), {"__hash__": lambda cls: hashes[cls.__name__ == "B"]})
        first, second = meta("A", (), {}), meta("B", (), {})
        return Reach(({first, second}, first)).digest

    assert digest(1, 2) == digest(2, 1)
