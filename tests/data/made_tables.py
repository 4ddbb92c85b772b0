"""Seeded tables that the tests of the data checks share."""

import numpy as np
import pandas as pd


def measurements(rows=600, seed=0):
    """Independent rows, with nothing wrong."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "site": random.choice(["Zürich", "Köln", "San José"], rows),
            "pressure": random.normal(3000, 900, rows).round(2),
            "flow": random.random(rows).round(4),
            "hours": random.integers(0, 5000, rows),
        }
    )
    return frame.assign(failed=(frame["flow"] + random.normal(0, 0.4, rows) > 0.5).astype(int))


def equipment(rows=900, pumps=30, seed=0):
    frame = measurements(rows, seed)
    frame.insert(0, "pump_id", [f"P{number % pumps:03}" for number in range(rows)])
    return frame


def sales(rows=400, seed=0):
    """A daily series in which each day resembles the one before."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "date": pd.date_range("2023-01-01", periods=rows),
            "price": random.uniform(5, 9, rows).round(3),
            "units": (500 + random.normal(0, 9, rows).cumsum()).round(1),
        }
    )


def at_random(frame, seed=0):
    held = np.random.default_rng(seed).permutation(len(frame)) < len(frame) // 4
    return frame[~held], frame[held]


def with_copies(train, test, count=20):
    return train, pd.concat([test, train.sample(count, random_state=0)])


def messages(rows=600, seed=0):
    """Unrelated texts of 15 words, some of which are far commoner than others."""
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(list("abcdefghiklmnoprstu"), 5)) for _ in range(3000)]
    odds = 1 / np.arange(1, 3001)
    texts = [" ".join(text) for text in random.choice(words, (rows, 15), p=odds / odds.sum())]
    return pd.DataFrame({"text": texts, "label": random.integers(2, size=rows)})
