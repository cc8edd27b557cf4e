"""Compiled loops over arrays. Nothing here knows pandas or any one method.

In a loop that is meant for vector instructions, ``x == x`` tests that x is not NaN. A lane is one
place in such a loop: one donor of a block.
"""
