"""All that touches pandera. It is imported only when a schema is used."""
