import numpy as np
import pandas as pd
import pytest

import pdfill


def test_gaps_in_the_explaining_column_do_not_hide_the_explanation():
    random = np.random.default_rng(0)
    area = np.where(np.arange(400) < 100, 0, random.uniform(10, 50, 400))
    frame = pd.DataFrame(
        {
            "area": np.where(random.random(400) < 0.2, np.nan, area),
            "finish": np.where(area == 0, None, random.choice(["rough", "fine"], 400)),
            "price": area + random.normal(size=400),
        }
    )
    with pytest.warns(pdfill.FillWarning, match="explained by 'area'"):
        filled = frame.fill.knn()
    assert filled["finish"].isna().tolist() == (area == 0).tolist()
    assert filled["area"].notna().all()
