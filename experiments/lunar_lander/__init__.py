"""The Coursera capstone on Lunar Lander, and Project 3 of the Alberta handout."""
