"""The studies that `rlglue study` knows. Each is a function that takes a `Study`."""

from typing import NamedTuple


class Entry(NamedTuple):
    """A study: its function as "module:name", its folder under results/, and what it shows."""

    function: str
    folder: str
    about: str


STUDIES = {
    "mountaincar": Entry(
        "mountain_car:study", "mountaincar", "Expected Sarsa on Mountain Car: default, tuned and best"
    ),
    "mountaincar-search": Entry("mountain_car_search:study", "mountaincar-search", "The search behind those settings"),
    "textbook": Entry("textbook:study", "textbook", "Sutton and Barto's Figures 10.2 and 12.10"),
    "dyna": Entry("dyna:study", "dyna", "Dyna-Q and Dyna-Q+ on the three mazes"),
    "lineardyna": Entry("linear_dyna:study", "lineardyna", "Linear Dyna with prioritised sweeping on Mountain Car"),
    "caronhill": Entry("car_on_hill:study", "caronhill", "Fitted Q iteration and parametric Q-learning"),
    "thrustcar": Entry("thrust_car:study", "thrustcar", "Q-learning and Q(λ) with Gaussian features"),
    "lunarlander": Entry("lunar_lander:study", "lunarlander/learning", "The capstone agent against a random one"),
    "lunarlander-stepsize": Entry("lunar_lander:step_size_study", "lunarlander/stepsize", "Its 13 step sizes"),
    "lunarlander-nstep": Entry("lunar_lander:n_step_study", "lunarlander/nstep", "Its n-step returns"),
    "lunarlander-search": Entry("lunar_lander:search_study", "lunarlander/search", "A search for better settings"),
    "intrinsic": Entry("intrinsic:study", "intrinsic", "Adapting behaviour by intrinsic reward"),
}
