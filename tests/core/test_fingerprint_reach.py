"""A fingerprint describes a class. The machinery that runs it changes as it goes, and must stay out."""

from experiments.harness.classes import built_ins
from rlglue.fingerprint import reach
from rlglue.loop import mirror_by_hand, runnable, running


def test_no_fingerprint_leads_into_the_compiler():
    roots = [*built_ins("agent").values(), *built_ins("environment").values(), mirror_by_hand, runnable, running]
    modules = {module for root in roots for module in reach(root).modules}
    assert "rlglue.pairing" in modules and not {module for module in modules if module.startswith("rlglue.compiler")}
