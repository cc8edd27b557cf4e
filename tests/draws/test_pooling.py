"""Pooled figures are those of R's mice 3.19 on the same frames, and bad results are refused."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from fixed_frames import fixed_frames, noise
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import pdfill
from pdfill.pooling import wald_test

FIGURES = ["estimate", "std_error", "df", "statistic", "p_value", "ci_low", "ci_high", "fmi"]

# From summary(pool(fits), conf.int = TRUE).
LINEAR = """
Intercept 0.99679582 0.12183225 63.394844 8.1817071 1.6453829e-11 0.75336315 1.2402285 0.094808749
x 0.97024973 0.11528743 69.413523 8.4159197 3.3241006e-12 0.74028204 1.2002174 0.059173165
z 0.15234588 0.12941478 68.772908 1.1771907 0.24317745 -0.10584475 0.4105365 0.063494005
g[T.b] 0.47069272 0.16992026 67.308707 2.7700801 0.0072365353 0.13155906 0.80982638 0.07272455
g[T.c] -0.16435691 0.17569091 63.639096 -0.93548902 0.35307272 -0.51537818 0.18666436 0.093500484
"""
LOGISTIC = """
Intercept 0.070224341 0.24623496 74.886977 0.28519241 0.77628401 -0.42031298 0.56076166 0.028013828
x 1.4456432 0.44301192 66.515451 3.2632151 0.0017409174 0.56126928 2.3300171 0.08626222
z -0.49904714 0.4667484 74.386998 -1.0691995 0.2884371 -1.4289832 0.43088895 0.033624981
"""
COX = """
x 2.4781517 0.42599321 30.890732 5.8173503 2.091737e-06 1.6092083 3.3470952 0.15263215
z 0.34638093 0.315492 33.481226 1.0979072 0.28007825 -0.29514207 0.98790394 0.11650534
"""


def assert_as_in_r(analysis, text, atol=0):
    expected = pd.read_csv(StringIO(text), sep=" ", names=FIGURES, index_col=0)
    pooled = pdfill.pool(map(analysis, fixed_frames()))
    assert list(pooled) == [*FIGURES, "mc_error"] and pooled.index.name == "term"
    assert_allclose(pooled.loc[expected.index, FIGURES], expected, rtol=1e-6, atol=atol)


def linear(frame):
    return smf.ols("y ~ x + z + g", frame).fit()


def test_least_squares():
    assert_as_in_r(linear, LINEAR)


def test_logistic_regression_in_either_form():
    assert_as_in_r(lambda d: smf.logit("event ~ x + z", d).fit(disp=0), LOGISTIC)
    binomial = sm.families.Binomial()
    assert_as_in_r(lambda d: smf.glm("event ~ x + z", d, family=binomial).fit(tol=1e-13), LOGISTIC)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cox_regression():
    lifelines = pytest.importorskip("lifelines")  # it needs pandas 2
    exactly = {"precision": 1e-13, "r_precision": 1e-16}

    def cox(frame):
        return lifelines.CoxPHFitter().fit(
            frame, "days", "event", formula="x + z", fit_options=exactly
        )

    # Its fits differ from R's in the seventh digit, which shows in the sixth of a tiny p-value.
    assert_as_in_r(cox, COX, atol=1e-11)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_robust_errors_of_a_cox_regression():
    lifelines, frame = pytest.importorskip("lifelines"), fixed_frames()[0]
    thrice = frame.loc[frame.index.repeat(3), ["days", "event", "x"]].reset_index(names="patient")
    fit = lifelines.CoxPHFitter().fit(thrice, "days", "event", cluster_col="patient")
    assert_allclose(pdfill.pool([fit, fit])["std_error"], fit.standard_errors_)
    assert fit.standard_errors_["x"] > 1.3 * fit.variance_matrix_.loc["x", "x"] ** 0.5


@pytest.mark.parametrize(
    ("terms", "has_df", "expected"),
    [  # from D1(), and without degrees of freedom from mitml's testModels()
        ("g", True, [7.23147764, 2, 67.13168236, 0.001431624397, 0.05229142001]),
        (["x", "z"], True, [36.66934283, 2, 70.15425033, 1.255603833e-11, 0.03478378902]),
        (["x", "z"], False, [36.66934283, 2, 2040.133558, 2.260829247e-16, 0.03478378902]),
        ("x", False, [70.82770403, 1, 3798.59995, 5.451087976e-17, 0.03353859902]),
    ],
)
def test_the_wald_test(terms, has_df, expected):
    fits = [linear(frame) for frame in fixed_frames()]
    results = fits if has_df else [(fit.params, fit.cov_params()) for fit in fits]
    found = wald_test(results, terms)
    assert found.index.tolist() == ["statistic", "df1", "df2", "p_value", "riv"]
    assert_allclose(found, expected, rtol=1e-6)


def by_hand(fits, estimates, errors):
    estimates, errors = (np.array([get(fit) for fit in fits]) for get in (estimates, errors))
    variance = (errors**2).mean(axis=0) + 1.2 * estimates.var(axis=0, ddof=1)
    return np.column_stack((estimates.mean(axis=0), variance**0.5))


def in_sites():
    site = np.arange(80) // 5
    return [d.assign(site=site, y=d["y"] + noise(16, 6)[site]) for d in fixed_frames()]


@pytest.mark.parametrize(
    "analysis",
    [
        lambda d: smf.ols("y ~ x", d).fit(cov_type="HC3"),
        lambda d: smf.ols("y ~ x", d).fit().get_robustcov_results("HC1"),
        lambda d: smf.gee("y ~ x", "site", d, cov_struct=sm.cov_struct.Exchangeable()).fit(),
        lambda d: smf.phreg("days ~ x + z", d, status=d["event"]).fit(),
        lambda d: smf.mnlogit("k ~ x", d.assign(k=d.index % 3)).fit(disp=0),
    ],
)
def test_other_models_keep_their_own_errors_and_names(analysis):
    fits = [analysis(frame) for frame in in_sites()]
    pooled = pdfill.pool(fits)
    expected = by_hand(fits, lambda f: np.ravel(f.params, "F"), lambda f: np.ravel(f.bse, "F"))
    assert_allclose(pooled[["estimate", "std_error"]], expected)
    assert "x" in pooled.index.get_level_values(-1)


def test_a_factor_is_tested_in_every_equation_of_a_multinomial_model():
    fits = [smf.mnlogit("k ~ g", d.assign(k=d.index // 4 % 3)).fit(disp=0) for d in fixed_frames()]
    assert wald_test(fits, "g")["df1"] == 4


def test_a_mixed_model_gives_its_fixed_effects():
    fits = [smf.mixedlm("y ~ x", frame, groups="site").fit() for frame in in_sites()]
    pooled = pdfill.pool(fits)
    assert pooled.index.tolist() == ["Intercept", "x"]
    expected = by_hand(fits, lambda fit: fit.fe_params, lambda fit: fit.bse_fe)
    assert_allclose(pooled[["estimate", "std_error"]], expected)


def test_clustered_errors_have_the_degrees_of_freedom_of_the_clusters():
    def clustered(d):
        return smf.ols("y ~ x", d).fit(cov_type="cluster", cov_kwds={"groups": d["site"]})

    assert pdfill.pool(map(clustered, in_sites()))["df"].between(10, 15).all()


def test_plain_results_in_every_form_and_order():
    fits = [linear(frame) for frame in fixed_frames()]
    expected = pdfill.pool(fits)
    for plain in (
        lambda n, fit: (fit.params, fit.bse[::-1] ** 2, 75),
        lambda n, fit: (fit.params[:: -1 if n else 1], fit.cov_params(), 75),
        lambda n, fit: (fit.params.to_dict(), (fit.bse**2).to_dict(), 75),
        lambda n, fit: (fit.params, fit.cov_params().to_numpy(), 75),
    ):
        assert_frame_equal(pdfill.pool(plain(*each) for each in enumerate(fits)), expected)
    arrays = pdfill.pool((f.params.to_numpy(), f.cov_params().to_numpy(), 75) for f in fits)
    assert_allclose(arrays, expected)
    assert_allclose(expected["mc_error"], np.std([f.params for f in fits], 0, ddof=1) / 5**0.5)


def test_results_that_do_not_differ_give_the_complete_data_interval():
    pooled = pdfill.pool([(0.1, 4.0)] * 3, level=0.9).iloc[0]
    assert pooled[["std_error", "df", "fmi", "mc_error"]].tolist() == [2, np.inf, 0, 0]
    assert pooled["ci_high"] == pytest.approx(0.1 + 2 * 1.6448536)
    assert wald_test([(2.0, 1.0)] * 3, 0)["p_value"] == pytest.approx(0.04550026)


def test_too_few_imputations_are_warned_of_with_a_number_that_will_do():
    with pytest.warns(
        pdfill.FillWarning, match=r"information on 'a' is missing.*Pass m=(\d+)"
    ) as w:
        pdfill.pool([({"a": a, "b": 1}, [1, 1]) for a in (0, 1, 2, 3)])
    m = int(str(w[0].message).rpartition("m=")[2].split()[0])
    pdfill.pool([({"a": a % 4, "b": 1}, [1, 1]) for a in range(m)])


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([(1, 1)], "at least two results"),
        (pd.DataFrame({"a": [1, 2]}), "at least two results"),
        ([1.5, 2.5], "must give a fitted statsmodels result.*gave a float"),
        ([({"a": 1}, [1]), ({"a": 1, "b": 2}, [1, 1])], "0 and 1 gave different terms.*'b'"),
        ([([1, 2], [1, 1, 1])] * 2, r"2 estimates, and variances of shape \(3,\)"),
        ([({"a": 1}, {"b": 1})] * 2, "estimates for 'a', but variances for 'b'"),
        ([({"a": 1}, [1]), ({"a": np.nan}, [1])], "of 'a' is missing.*in imputation 1"),
        ([(1, -1)] * 2, "negative"),
        ([("a", 1)] * 2, "must give numbers"),
        ([(1, 1, 0)] * 2, "degrees of freedom"),
        ([(pd.Series([1, 2], ["a", "a"]), [1, 1])] * 2, "'a' twice"),
    ],
)
def test_bad_results_are_refused(results, message):
    with pytest.raises(pdfill.FillError, match=message):
        pdfill.pool(results)


def test_bad_requests_are_refused():
    fits = [linear(frame) for frame in fixed_frames()]
    with pytest.raises(pdfill.FillError, match=r"Call its fit\(\) first"):
        pdfill.pool(fit.model for fit in fits)
    for level in (0, 1, 95):
        with pytest.raises(pdfill.FillError, match="level"):
            pdfill.pool(fits, level)
    with pytest.raises(pdfill.FillError, match="Did you mean 'Intercept'"):
        wald_test(fits, ["intercept"])
    with pytest.raises(pdfill.FillError, match="needs their covariance"):
        wald_test([(fit.params, fit.bse**2) for fit in fits], ["x", "z"])
    with pytest.raises(pdfill.FillError, match="depend on one another"):
        wald_test([([1, 1], np.ones((2, 2)))] * 2, [0, 1])
