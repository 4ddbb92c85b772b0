"""The labels are coin flips, so no model can beat 0.5. This one seems to, until `leaklint --fix`."""

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

rng = np.random.default_rng(0)
X, y = rng.normal(size=(200, 5000)), rng.integers(0, 2, size=200)

best = SelectKBest(k=40).fit_transform(X, y)
scores = cross_val_score(LogisticRegression(), best, y)
print(f"accuracy: {scores.mean():.2f}")
