"""Fill a small table of mixed types, and read what was done."""

import pandas as pd

import pdfill  # noqa: F401  (registers df.fill)

df = pd.DataFrame(
    {
        "pet": ["cat", "cat", None, "cat", "dog", "dog", "dog", "dog"],
        "cm": [23, 25, 24, 26, 55, 61, None, 58],
        "kg": [3.6, None, 4.1, 4.8, 24.5, 31.0, 28.2, 27.4],
    }
)
clean = df.fill.auto()
print(df, clean, clean.fill.audit(), sep="\n\n")
