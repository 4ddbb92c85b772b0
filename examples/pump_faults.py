"""Nothing in this code is wrong. The leak is in the data: run `leaklint --read-data` on it."""

from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

readings = pd.read_csv(Path(__file__).parent / "equipment.csv")
X, y = readings[["pressure", "vibration"]], readings["faulty"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = RandomForestClassifier(random_state=0).fit(X_train, y_train)
print(model.score(X_test, y_test))
