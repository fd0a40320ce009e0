"""Checks a solution against asserts, with two interpreters.

The subject runs the solution and reports plain values. The judge holds the expected values and compares; no code of a
model runs there. So a solution that exits, prints "passed" or equals everything gains nothing.
"""

__all__ = ["script", "subject"]  # What the fork server loads for its forks.
