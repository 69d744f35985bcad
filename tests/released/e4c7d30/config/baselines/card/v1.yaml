# Written by `psi baseline`. Do not edit: a file that differs from its digest is refused.
# Counts follow the bins: ranges ascending, then special codes, then missing;
# or the categories, then other, then missing. In segments, `| below above` are beyond the limits.
format: 1
digest: "sha256:4ce1b9578c95dc27011b22d014a4dfad11acc56f0d4986649384d7e9599df09b"
monitor: "card"
version: "v1"
provenance:
  created_at: "2025-04-02T06:01:00+00:00"
  author: "credit-risk"
  reason: "launch"
  product_version: "0.1.0"
  source: "scores"
  first_period: "2025-01"
  last_period: "2025-02"
rows: 800
period_rows:
  "2025-01": 400
  "2025-02": 400
features:
  score:
    type: "numeric"
    closed: "right"
    edges: [532.0, 559.0, 573.0, 587.0, 600.0, 610.0, 623.0, 637.0, 658.0]
    limits: [479.0, 715.0]
    beyond_limits: [7, 8]
    counts: [82, 82, 80, 77, 79, 80, 84, 77, 79, 80, 0]
  income:
    type: "numeric"
    closed: "right"
    edges: [32.0, 51.0, 72.0]
    special: [-1.0]
    limits: [11.0, 88.0]
    beyond_limits: [7, 3]
    counts: [196, 183, 180, 175, 11, 55]
  job:
    type: "categorical"
    categories: ["retired", "salaried", "学生"]
    counts: [159, 492, 149, 0, 0]
segment_columns: ["channel"]
segments:
  "channel=branch":
    score: "36 39 42 38 36 37 38 40 41 43 0 | 1 5"
    income: "102 81 90 84 7 26 | 4 2"
    job: "74 245 71 0 0 | 0 0"
  "channel=web":
    score: "46 43 38 39 43 43 46 37 38 37 0 | 6 3"
    income: "94 102 90 91 4 29 | 3 1"
    job: "85 247 78 0 0 | 0 0"
