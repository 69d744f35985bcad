"""AUC from the rows themselves, by the Mann-Whitney statistic."""

import numpy as np
from scipy.stats import mannwhitneyu


def row_auc(scores, bad):
    scores, bad = np.asarray(scores), np.asarray(bad, bool)
    wins = mannwhitneyu(scores[bad], scores[~bad], method="asymptotic").statistic
    return wins / bad.sum() / (~bad).sum()
