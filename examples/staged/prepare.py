"""The first stage. It splits nothing and trains nothing, so by itself it looks harmless."""

import pandas as pd
import yaml
from sklearn.feature_selection import SelectKBest

with open("params.yaml") as file:
    params = yaml.safe_load(file)

customers = pd.read_csv(params["raw"])
labels = customers.pop(params["target"])
selector = SelectKBest(k=params["columns_kept"]).set_output(transform="pandas")
features = selector.fit_transform(customers, labels)
features.assign(label=labels).to_csv(params["features"], index=False)
