"""The studies that `rlglue study` knows. Each is a function that takes a `Study`."""

from typing import NamedTuple


class Entry(NamedTuple):
    """A study: its function as "module:name", its folder under results/, and what it shows."""

    function: str
    folder: str
    about: str


STUDIES = {
    "mountaincar": Entry("mountain_car:study", "mountaincar", "Expected Sarsa on Mountain Car: default, tuned and best"),
    "mountaincar-search": Entry("mountain_car_search:study", "mountaincar-search", "The search behind those settings"),
    "textbook": Entry("textbook:study", "textbook", "Sutton and Barto's Figures 10.2 and 12.10"),
}
