"""Compiled loops over arrays. Nothing here knows pandas or any one method."""
