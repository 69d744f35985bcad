# Written by `psi baseline`. Do not edit: a file that differs from its digest is refused.
# Counts follow the bins: ranges ascending, then special codes, then missing;
# or the categories, then other, then missing. In segments, `| below above` are beyond the limits.
format: 2
digest: sha256:1c289b2117546c520a7d0d22c7a97feb246fb22374559fedd8ca47471145d9fe
monitor: card_score
version: v1
provenance:
  created_at: '2026-01-02T06:00:00+00:00'
  author: psi demo
  reason: The first half of 2024, at launch
  product_version: 0.1.0
  source: applications where product = 'card'
  first_period: 2024-01
  last_period: 2024-06
  extends: null
rows: 21501
period_rows:
  2024-01: 3616
  2024-02: 3557
  2024-03: 3587
  2024-04: 3600
  2024-05: 3611
  2024-06: 3530
day_rows:
  2024-01: [120, 112, 129, 98, 123, 98, 96, 124, 119, 116, 133, 107, 150, 113, 116, 97, 121, 119, 104, 116, 121, 110, 132, 132, 109, 130, 118, 115, 120, 99, 119]
  2024-02: [133, 116, 141, 113, 133, 110, 124, 120, 133, 133, 121, 120, 138, 130, 121, 122, 111, 110, 155, 105, 124, 97, 124, 125, 107, 116, 116, 118, 141]
  2024-03: [117, 112, 120, 126, 119, 117, 117, 118, 130, 113, 103, 138, 120, 114, 102, 102, 102, 105, 113, 116, 103, 121, 100, 130, 135, 127, 113, 108, 130, 105, 111]
  2024-04: [126, 120, 124, 102, 127, 119, 141, 125, 116, 107, 109, 109, 104, 118, 138, 123, 116, 122, 119, 108, 131, 116, 109, 116, 116, 149, 110, 130, 135, 115]
  2024-05: [114, 110, 136, 117, 109, 131, 105, 123, 139, 90, 126, 122, 117, 124, 115, 120, 124, 117, 109, 101, 113, 113, 97, 123, 119, 131, 115, 113, 116, 120, 102]
  2024-06: [110, 117, 133, 120, 110, 137, 115, 98, 119, 126, 109, 126, 106, 116, 114, 101, 121, 126, 120, 103, 108, 132, 130, 109, 115, 120, 132, 112, 126, 119]
undated: 0
features:
  score:
    type: numeric
    closed: right
    edges: [606.0, 625.0, 637.0, 647.0, 657.0, 665.0, 674.0, 684.0, 696.0]
    limits: [560.0, 723.0]
    beyond_limits: [214, 197]
    counts: [2164, 2236, 2148, 2072, 2345, 1943, 2200, 2229, 2121, 2043, 0]
  utilisation:
    type: numeric
    closed: right
    edges: [0.2, 0.4, 0.6, 0.8]
    near: [0.04, 0.844]
    limits: [0.04, 0.844]
    beyond_limits: [213, 214]
    counts: [4240, 7783, 6128, 2912, 438, 0]
    mean_scores: [678.675236, 663.641526, 644.014197, 619.177885, 591.315068, null]
  delinquencies:
    type: numeric
    closed: right
    edges: [0.0, 1.0]
    limits: [0.0, 2.0]
    beyond_limits: [0, 63]
    counts: [16675, 4209, 617, 0]
    mean_scores: [663.556702, 623.838441, 584.638574, null]
  income:
    type: numeric
    closed: right
    edges: [25700.0, 32000.0, 37500.0, 43000.0, 48900.0, 55600.0, 63500.0, 74300.0, 92000.0]
    limits: [15300.0, 156500.0]
    beyond_limits: [205, 210]
    counts: [2121, 2117, 2113, 2085, 2125, 2099, 2105, 2108, 2105, 2105, 418]
    mean_scores: [632.175389, 640.100614, 644.86796, 648.788969, 652.365647, 655.332539, 658.353444, 661.013757, 667.369596, 675.090736, 653.22488]
  age:
    type: numeric
    closed: right
    edges: [25.75, 31.5, 37.25, 43.0, 48.75, 54.5, 60.25]
    limits: [20.0, 66.0]
    beyond_limits: [172, 206]
    counts: [2369, 3717, 4070, 3870, 2720, 2394, 1449, 912, 0]
    mean_scores: [652.907134, 654.240517, 653.476904, 653.492765, 653.620956, 653.231412, 653.289855, 653.23136, null]
  bureau_months:
    type: numeric
    closed: right
    edges: [38.0, 53.0, 66.0, 79.0, 93.0, 107.0, 126.0, 149.0, 185.0]
    special: [-1.0]
    limits: [14.0, 286.0]
    beyond_limits: [173, 198]
    counts: [1996, 2001, 2030, 1993, 1997, 1886, 2049, 1906, 2001, 1943, 1699, 0]
    mean_scores: [645.607214, 649.338831, 651.105419, 651.84295, 652.409614, 653.851007, 655.571498, 658.702518, 660.258871, 666.402985, 642.532666, null]
  employment:
    type: categorical
    categories: ["retired", "salaried", "self-employed", "student"]
    counts: [2099, 14701, 3596, 1105, 0, 0]
    mean_scores: [652.718914, 653.73029, 652.700501, 654.849774, null, null]
  channel:
    type: categorical
    categories: ["branch", "mobile", "web"]
    counts: [4254, 7715, 9532, 0, 0]
    mean_scores: [653.354725, 653.464809, 653.631347, null, null]
segment_columns: ["channel"]
segments:
  channel=branch:
    score: 434 441 429 401 473 358 451 452 422 393 0 | 40 38
    utilisation: 828 1541 1227 597 61 0 | 41 26
    delinquencies: 3243 889 122 0 | 0 13
    income: 423 413 417 403 419 456 379 446 404 401 93 | 44 49
    age: 471 725 807 745 582 458 288 178 0 | 40 36
    bureau_months: 402 371 413 411 395 365 398 378 407 386 328 0 | 34 25
    employment: 429 2931 683 211 0 0 | 0 0
    channel: 4254 0 0 0 0 | 0 0
  channel=mobile:
    score: 779 801 772 764 837 695 776 807 732 752 0 | 73 68
    utilisation: 1552 2774 2163 1048 178 0 | 76 85
    delinquencies: 6023 1483 209 0 | 0 16
    income: 801 748 756 744 756 711 804 728 736 774 157 | 78 78
    age: 852 1327 1467 1416 937 844 528 344 0 | 60 78
    bureau_months: 694 725 731 723 713 640 750 689 739 687 624 0 | 58 80
    employment: 763 5202 1346 404 0 0 | 0 0
    channel: 0 7715 0 0 0 | 0 0
  channel=web:
    score: 951 994 947 907 1035 890 973 970 967 898 0 | 101 91
    utilisation: 1860 3468 2738 1267 199 0 | 96 103
    delinquencies: 7409 1837 286 0 | 0 34
    income: 897 956 940 938 950 932 922 934 965 930 168 | 83 83
    age: 1046 1665 1796 1709 1201 1092 633 390 0 | 72 92
    bureau_months: 900 905 886 859 889 881 901 839 855 870 747 0 | 81 93
    employment: 907 6568 1567 490 0 0 | 0 0
    channel: 0 0 9532 0 0 | 0 0
