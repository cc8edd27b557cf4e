"""A table as people save it fills as the clean one does, or the warning names the cause."""

import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from contract import cells, every_method, fill

BACKENDS = [{}, {"dtype_backend": "numpy_nullable"}, {"dtype_backend": "pyarrow"}]
ROWS = 40


def sales():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "town": rng.choice(["Ayr", "Nîmes", "Rye"], ROWS),
            "price": rng.uniform(-500, 3000, ROWS).round(2),
            "rooms": pd.array(rng.integers(1, 5, ROWS), "Int64"),
            "area": pd.array(rng.integers(500, 5000, ROWS), "Int64"),
            "sold": pd.array(rng.random(ROWS) < 0.5, "boolean"),
        }
    )
    return frame.mask(np.arange(ROWS)[:, None] % 9 == np.arange(2, 7))


def from_csv(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def from_excel(frame, header=True, **options):
    book = io.BytesIO()
    frame.to_excel(book, index=False, header=header)
    return pd.read_excel(book, **options)


@pytest.fixture(params=BACKENDS, ids=["numpy", "nullable", "arrow"])
def backend(request):
    return request.param


@pytest.fixture(params=["csv", "excel"])
def saved(request, backend):
    """Writes a frame to a file, and reads it back."""
    if request.param == "excel":
        return lambda frame, header=True: from_excel(frame, header, **backend)
    return lambda frame, header=True: from_csv(frame.to_csv(index=False, header=header), **backend)


def assert_fills_as_clean(frame, method, **expected):
    clean = sales()
    if frame.dtypes.iloc[4] == "float64":  # read_excel gives booleans with gaps as 0.0 and 1.0
        clean["sold"] = clean["sold"].astype("Int8")
    clean, result = fill(clean, method), fill(frame, method, **expected)
    for position in range(clean.shape[1]):
        assert list(cells(result.iloc[:ROWS, position])) == list(cells(clean.iloc[:, position]))


@every_method
def test_either_format_and_backend(method, saved):
    assert_fills_as_clean(saved(sales()), method)


@every_method
def test_empty_rows_and_columns_around_the_table(method, backend):
    lines = [f"{line},," for line in sales().to_csv(index=False).splitlines()] + [",,,,,,"] * 100
    frame = from_csv("\r\n".join(lines), **backend)
    assert_fills_as_clean(frame, method, warns="'Unnamed: 5'.*nothing observed")


def test_headings_with_stray_spaces_or_capitals(saved):
    frame = saved(sales().rename(columns=lambda label: f" {label.upper()}"))
    assert_fills_as_clean(frame, "knn")
    with pytest.raises(ValueError, match="Did you mean ' SOLD'"):
        frame.fill.grey(target="sold")


@pytest.mark.parametrize(
    ("options", "cure"),
    [({"sep": ";"}, "sep=';'"), ({"sep": ";", "decimal": ","}, "sep=';'"), ({"sep": "\t"}, r"\\t")],
)
def test_another_separator(backend, options, cure):
    text = sales().dropna(subset="price").to_csv(index=False, **options)
    fill(from_csv(text, **backend), "knn", warns=f"one column.*{cure}")


@pytest.mark.parametrize("line", ["sep=,", "```csv"])
def test_a_line_for_another_program(line):
    frame = from_csv(f"{line}\n{sales().to_csv(index=False)}")
    frame.index = range(len(frame))
    fill(frame, "knn", warns="skiprows=1")


@pytest.mark.parametrize(
    "top",
    [
        [["Sales by town", *[None] * 4], [None] * 5, list(sales())],
        [list(sales()), [None, "EUR", "count", "sq ft", None]],
    ],
    ids=["title", "units"],
)
def test_rows_above_the_data(saved, top):
    frame = saved(pd.DataFrame(top + sales().to_numpy(object).tolist()), header=False)
    result = fill(frame, "knn", warns="at its top.*header= or skiprows=")
    assert (result.fill.audit().summary["reason"].iloc[1:4] == "numbers held as text").all()


def test_a_row_of_totals(saved):
    frame = sales().reindex(range(ROWS + 1))
    frame.loc[ROWS, ["town", "price"]] = ["Total", frame["price"].sum()]
    fill(saved(frame), "knn", warns="ends in a row labelled 'Total'.*skipfooter=1")


@pytest.mark.parametrize(
    ("write", "cure"),
    [
        (lambda n: f"{n:.2f}".replace(".", ","), "decimal=','"),
        (lambda n: f"{n:,.2f}", "thousands=','"),
        (lambda n: f"{n:,.2f}".replace(",", "\xa0"), r"thousands='\\xa0'"),
        (lambda n: f"${n}", "converters="),
        (lambda n: f"({-n})" if n < 0 else n, "converters="),
        (lambda n: f"{-n}-" if n < 0 else n, "converters="),
        (lambda n: "ask" if n > 2800 else n, r"na_values=\['ask'\]"),
    ],
    ids=["comma", "thousands", "spaces", "currency", "brackets", "trailing minus", "word"],
)
def test_numbers_written_another_way(saved, write, cure):
    frame = saved(sales().assign(price=lambda d: d["price"].map(write, na_action="ignore")))
    result = fill(frame, "knn", warns=f"'price' holds numbers as text.*{cure}")
    assert result.isna().any().tolist() == [False, True, False, False, False]


@pytest.mark.parametrize(
    "typed", ["NÎMES", " Nîmes ", "Nîmes.", unicodedata.normalize("NFD", "Nîmes"), "\uff2eîmes"]
)
def test_a_level_typed_another_way(saved, typed):
    frame = sales()
    frame.loc[0, "town"] = typed
    assert fill(saved(frame), "knn", warns=f"differ only in.*{typed!r}")["town"][0] == typed


def test_dates_that_were_not_parsed(backend):
    days = pd.Series(pd.date_range("2024-01-01", periods=ROWS)).mask(np.arange(ROWS) == 7)
    text = sales().assign(day=days).to_csv(index=False)
    fill(from_csv(text, **backend), "knn", warns="'day' holds dates as text.*parse_dates=")
    assert fill(from_csv(text, parse_dates=["day"]), "knn")["day"].notna().all()


def test_everything_read_as_text():
    frame = from_csv(sales().to_csv(index=False), dtype=str)
    fill(frame, "knn", warns="'price' holds numbers as text.*pd.to_numeric")


def test_only_a_header(saved):
    assert fill(saved(sales()[:0]), "knn").shape == (0, 5)
