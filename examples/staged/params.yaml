raw: data/customers.csv
features: data/features.csv
model: models/churn.pkl
target: churned
columns_kept: 20
