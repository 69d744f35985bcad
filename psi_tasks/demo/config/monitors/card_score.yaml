# A credit-card scorecard on synthetic applications. `psi demo DIR` generates the warehouse.
source:
  url: sqlite:///../demo-warehouse.db   # or ${WAREHOUSE_URL}; paths are relative to config/
  table: applications
  time_column: scored_at
  where: product = 'card'

period: monthly
timezone: UTC

# The model's output. Its drift pages; the other features' drift goes to the digest.
score: score
cutoff: 600                             # the share of scores at or above it is reported

# Whether the model still works, once a month's applications have had time to go bad.
outcome:
  join: {table: defaults, key: application_id}
  column: bad
  unmatched: good                       # that table lists only the bads
  known_at: defaulted_at
  horizon: 6 months
  higher_score: safer

features:
  score: {thresholds: {warn: 0.05, alert: 0.1}}   # tighter than the rest
  # The scorecard's own bins and points, so that drift is also told in points of score.
  utilisation: {edges: [0.2, 0.4, 0.6, 0.8], points: [60, 45, 25, 0, -30]}
  delinquencies: {edges: [0, 1], points: [30, -10, -50]}
  income: {}                        # deciles of the baseline
  age: {method: uniform, bins: 8}
  bureau_months: {special: [-1]}    # -1 means no credit file
  employment: {}                    # text, so categorical
  channel: {}

# Each channel is also compared with its own baseline counts.
segments: [channel]

# These three are the defaults.
binning: {method: quantile, closed: right, truncate: [0.01, 0.99]}
smoothing: {method: epsilon, epsilon: 0.0001}
thresholds: {warn: 0.1, alert: 0.25}

# To re-baseline, create v2 and add a line such as {version: v2, from: 2026-01}.
baselines:
  - {version: v1}

# Great Expectations, on each period's rows. A failure is critical unless it says otherwise.
expectations:
  - {type: expect_column_values_to_be_between, column: score, min_value: 300, max_value: 900}
  - {type: expect_column_values_to_not_be_null, column: income, mostly: 0.9, severity: warning}

# Name the channels in settings.yaml, then:
# notify: {page: [oncall], digest: [risk-team]}
owner: credit-risk
runbook: https://wiki.example.com/card-score
