"""Between frames and tables: reading columns, their kinds, gaps that stay, and writing fills."""
