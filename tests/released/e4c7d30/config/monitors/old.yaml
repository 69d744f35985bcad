source: {url: "sqlite:///../warehouse.db", table: scores, time_column: day}
score: score
features: [job]
