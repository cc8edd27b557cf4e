"""What was noticed of a column's values and acted on. The words reach files, and quote no cell."""

from ..columns.column import Column, EncodedColumn


def findings_of(column: Column, *, shapes_fills: bool) -> tuple[str, ...]:
    """With `shapes_fills`, also those that only say which values a fill may take."""
    if not isinstance(column, EncodedColumn):
        return ()
    possible, findings = column.possible, []
    if column.missing_codes:
        findings.append("a code for missing was not used")
    if possible.has_outliers:
        findings.append("far outliers were not used")
    if column.named_like_code:
        findings.append("named like a code, so not averaged")
    if not shapes_fills or column.has_levels:
        return tuple(findings)
    if possible.keeps_spike:
        findings.append("filled with its spike or a likely amount")
    if possible.listed is not None:
        findings.append("filled with observed values only")
    elif len(possible.holes) > 2 * possible.keeps_spike:
        findings.append("filled outside its holes")
    if possible.listed is None and possible.rounding.step and column.kind != "integer":
        findings.append("rounded as it is recorded")
    return tuple(findings)
