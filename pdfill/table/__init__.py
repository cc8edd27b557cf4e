"""Between frames and arrays: column kinds, gaps that stay, encoding, and writing fills back."""
