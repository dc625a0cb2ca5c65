"""Differential testing: generated programs must compute the same result after actions and on every preview target."""
