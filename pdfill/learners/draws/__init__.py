"""Random fills that keep the table's distribution, by chained equations."""
