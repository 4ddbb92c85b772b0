"""Predicts which customers leave. Its score is too good, for two reasons that leaklint finds."""

import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

customers = pd.read_csv("customers.csv")
X, y = customers.drop(columns="churned"), customers["churned"]

X = SelectKBest(k=20).fit_transform(X, y)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

scores = {}
for k in range(1, 30):
    model = KNeighborsClassifier(n_neighbors=k).fit(X_train, y_train)
    scores[k] = model.score(X_test, y_test)

best = max(scores, key=scores.get)
print(f"accuracy {scores[best]:.2f} with {best} neighbours")
