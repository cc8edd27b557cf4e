"""Fills on Dask: one pass draws a sample to learn from, and a second fills each partition."""
