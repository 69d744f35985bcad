# Written by `psi baseline`. Do not edit: a file that differs from its digest is refused.
# Counts follow the bins: ranges ascending, then special codes, then missing;
# or the categories, then other, then missing. In segments, `| below above` are beyond the limits.
format: 1
digest: "sha256:87c84dfc4e8eaea7a5bc7234e651eaee9aab4722db7f14a4840111aeb31fc463"
monitor: "old"
version: "v1"
provenance:
  created_at: "2025-04-02T06:02:00+00:00"
  author: "credit-risk"
  reason: ""
  product_version: "0.1.0"
  source: "imported from bins.csv"
  first_period: null
  last_period: null
rows: 10000
period_rows: {}
features:
  score:
    type: "numeric"
    closed: "right"
    edges: [570.0, 630.0]
    counts: [2700, 4600, 2700, 0]
  job:
    type: "categorical"
    categories: ["salaried", ["retired", "学生"]]
    counts: [6000, 4000, 0, 0]
    points: [20.0, 5.0, null, null]
segment_columns: []
segments: {}
