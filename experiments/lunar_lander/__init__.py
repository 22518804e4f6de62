"""The Coursera capstone on Lunar Lander, and Project 3 of the Alberta handout."""

from experiments.lunar_lander.learning import study
from experiments.lunar_lander.n_step import n_step_study
from experiments.lunar_lander.search import search_study
from experiments.lunar_lander.step_size import step_size_study

__all__ = ["n_step_study", "search_study", "step_size_study", "study"]
