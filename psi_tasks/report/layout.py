"""The workbook's sheets and columns, and what its first sheet says of them."""

from psi_tasks.core.outcome_results import OutcomeBand, VintagePoint

RULE_COLUMNS = (
    *("warn", "alert", "smoothing", "epsilon", "strength"),
    *("missing_rate", "out_of_range", "unseen_categories", "reference"),
)
PERIOD_RULES = ("coverage", "undated", "stale")

_RESULTS = """period revision segment feature baseline status psi band rows baseline_rows smoothing
    epsilon strength warn_at alert_at p_value adjusted_p_value critical_value psi_vs_previous
    score_shift checks explanation reference psi_vs_baseline learned_thresholds associated_shift
    mean_score share_at_cutoff"""
BIN_COLUMNS = (
    *("label", "kind", "expected_count", "actual_count"),
    *("expected_share", "actual_share", "contribution", "points"),
)
_BINS = f"period revision segment feature {' '.join(BIN_COLUMNS)}"
OUTCOME_COLUMNS = (
    *("baseline", "status", "pooled_periods", "rows", "labelled_rows", "bads", "expected_bads"),
    *("auc", "auc_se", "ks", "iv", "hosmer_lemeshow", "baseline_gini", "expected_gini", "gini"),
)

#: Each sheet's purpose, and its columns.
SHEETS = {
    "About": ("", "item value"),
    "Periods": (
        "Every run, replaced ones included. Its digests lead to Baselines, Settings and SQL.",
        """period revision current status rows usual_rows baseline scanned_utc product_version
        baseline_digest rules_digest result_digest sql_digest""",
    ),
    "Results": (
        "The result in force for each period, segment and feature. "
        "An empty segment is the whole population. psi and baseline_rows are of the reference that "
        "decided. associated_shift only ranks inputs, and also blames those correlated with the "
        "cause.",
        _RESULTS,
    ),
    "Bins": (
        "The counts behind Results. The expected ones are of the reference that decided. "
        "Shares are as counted, before smoothing.",
        _BINS,
    ),
    "Outcomes": (
        "Each cohort and segment, replaced revisions included. The figures are of that cohort "
        "alone, and gini_low to gini_high is a 95% interval.",
        f"""period revision current segment {" ".join(OUTCOME_COLUMNS)} gini_low gini_high checks
        explanation matures_on scanned_utc result_digest sql_digest""",
    ),
    "Outcome bands": (
        "Calibration by band, safest first. p_value is Jeffreys', and decides nothing.",
        f"period revision current segment {' '.join(OutcomeBand._fields)}",
    ),
    "Outcome counts": (
        "The fine bins behind each Gini in force, safest first. With no period, the baseline's.",
        "period baseline segment low_score high_score goods bads unlabelled",
    ),
    "Vintages": (
        "Each cohort's bads so far, by periods on book. Young cohorts are here too.",
        f"period {' '.join(VintagePoint._fields)}",
    ),
    "Baselines": (
        "Each baseline that was used: for which periods, who made it, from what and why.",
        """baseline used_for first_period last_period rows created_utc author reason source
        product_version baseline_digest extends mean_score cutoff share_at_cutoff""",
    ),
    "Baseline bins": (
        "Each baseline's bins, with the whole population's counts.",
        "baseline feature label kind count share points low_limit high_limit mean_score",
    ),
    "Settings": (
        "The rules that the runs stored: a row for each feature and each expectation.",
        f"""rules_digest used_for feature {" ".join(RULE_COLUMNS)} significance volume_low
        volume_high points expectation {" ".join(PERIOD_RULES)} calendar cutoff""",
    ),
    "Restatements": (
        "Each time that a period's result was replaced, and what had changed.",
        """period old_revision new_revision restated_utc changed old_rows new_rows old_status
        new_status old_baseline new_baseline""",
    ),
    "Withdrawals": (
        "Each time that someone took a period's result out of force, or put an earlier one back.",
        "period event revision reason actor happened_utc",
    ),
    "Replaced results": ("As Results, for the revisions that are not in force.", _RESULTS),
    "Replaced bins": ("As Bins, for the revisions that are not in force.", _BINS),
    "Gaps": (
        "Periods never evaluated, overdue, withdrawn or empty, and features not counted.",
        "period what_happened segment feature detail",
    ),
    "Expectations": (
        "The outcome of each expectation in each run.",
        "period revision current expectation critical passed detail",
    ),
    "Incidents": (
        "Every incident that was open in these periods, and how it ended, as known today. "
        "Its severity and summary are from the last of these periods that showed it.",
        """incident segment feature check severity state ending opened_period last_period
        closed_period opened_utc closed_utc acked_by acked_utc baseline summary summary_period
        ack_note silenced""",
    ),
    "Notes": ("What people wrote of a period with `psi note`.", "period author written_utc note"),
    "Events": (
        "What happened to those incidents, and all that people did: when, by whom and why.",
        "happened_utc incident event period actor note",
    ),
    "SQL": ("The statements that the runs sent to the source.", "sql_digest sql"),
}

RECIPE = (
    ("To recompute a PSI", "Take a row of Results, and the rows of Bins with its period, segment "
     "and feature. K is the number of those rows."),
    (None, "n is baseline_rows and m is rows. In each bin, x is expected_count and y is "
     "actual_count. The shares E and A follow from smoothing:"),
    ("epsilon", "E = x / n and A = y / m. A share of 0 becomes epsilon; nothing is rescaled."),
    ("laplace", "E = (x + 1) / (n + K) and A = (y + 1) / (m + K)."),
    ("bayesian", "With p = (x + y) / (n + m) and s = strength: E = (x + s × p) / (n + s) and "
     "A = (y + s × p) / (m + s)."),
    ("PSI", "The sum over the bins of (A − E) × ln(A / E). A bin in which A equals E adds 0."),
    (),
    ("To recompute a Gini", "Take the rows of Outcome counts with its period and segment, in "
     "order. G is their goods and B their bads."),
    (None, "AUC is the sum of bads × (goods in the rows above + goods / 2) / (G × B). "
     "Gini is 2 × AUC − 1."),
    (),
    ("Excel's limits", "A full sheet goes on in one at the end, such as 'Bins 2'. "
     "Text too long for a cell goes on in the cells below it."),
)  # fmt: skip
