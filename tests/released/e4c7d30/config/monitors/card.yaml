source: {url: "sqlite:///../warehouse.db", table: scores, time_column: day}
score: score
features:
  income: {special: [-1], bins: 4}
  job: {}
segments: [channel]
thresholds: {warn: 0.1, alert: 0.25}
expectations:
  - {type: expect_column_values_to_be_between, column: score, min_value: 0, max_value: 1000}
notify: {page: [page], digest: [digest]}
