"""Measures imputers on a user's own table."""
