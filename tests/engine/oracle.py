"""Random pipelines, run on real pandas and scikit-learn to see which rows reach each fit and each score.

`python tests/engine/oracle.py COUNT` prints the false alarms and the share of leaky programs that are found.
"""

import sys
from collections import Counter
from random import Random

import numpy as np
import pandas as pd
from cases import lint

HEADER = """\
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
"""
ROWS = 600


def read_csv(path):
    """The index identifies a row. `seen` has a bit for resampling, and one for each learning step."""
    number = int(path[0])
    chance = np.random.default_rng(number)
    table = pd.DataFrame(chance.random((ROWS, 4)), columns=["a", "b", "c", "y"])
    table.index += number * ROWS
    return table.assign(year=chance.integers(2010, 2020, ROWS), seen=0)


class Pipeline:
    """Writes a program line by line, and runs each line as it goes."""

    def __init__(self, seed):
        self.random = Random(seed)
        np.random.seed(seed)
        self.lines = HEADER.splitlines()
        self.names = {}
        exec(HEADER, self.names)
        self.tables, self.learnings, self.resamplings = [], [], []
        for number in range(self.random.choice([1, 1, 2])):
            name = self.new_name()
            self.lines.append(f"{name} = pd.read_csv('{number}.csv')")
            self.names[name] = read_csv(f"{number}.csv")
        self.pair = list(self.tables) if len(self.tables) == 2 else None
        steps = [
            self.split,
            self.split,
            self.scale,
            self.scale,
            self.fill,
            self.filter,
            self.stack,
            self.resample,
        ]
        for _ in range(self.random.randint(2, 5)):
            self.random.choice(steps)()
        if not self.pair or self.random.random() < 0.5:
            self.split()
        self.leaks = self.fit_and_score()

    def run(self, line):
        self.lines.append(line)
        exec(line, self.names)
        return len(self.lines)

    def new_name(self):
        self.tables.append(f"d{len(self.tables)}")
        return self.tables[-1]

    def some_table(self):
        return self.random.choice([name for name in self.tables if len(self.names[name]) > 100] or ["d0"])

    def ids(self, name):
        return set(self.names[name].index)

    def split(self):
        table = self.some_table()
        one, other = self.pair = [self.new_name(), self.new_name()]
        seed, year = self.random.choice([0, 1, None]), self.random.randint(2014, 2016)
        ways = [
            [f"{one}, {other} = train_test_split({table}, random_state={seed})"],
            [f"{one}, {other} = train_test_split({table}, test_size=0.3, shuffle=False)"],
            [f"n = int(len({table}) * 0.7)", f"{one}, {other} = {table}[:n], {table}.iloc[n:]"],
            [f"{one}, {other} = {table}[:-40], {table}.tail(40)"],
            [f"{one}, {other} = {table}[:80], {table}[60:]"],
            [f"{one}, {other} = {table}[{table}.year < {year}], {table}[{table}['year'] >= {year}]"],
            [f"m = np.random.rand(len({table})) < 0.7", f"{one}, {other} = {table}[m], {table}[~m]"],
            [
                f"{one} = {table}.sample(frac=0.7, random_state={seed})",
                f"{other} = {table}.drop({one}.index)",
            ],
            [f"{one}, {other} = {table}.sample(frac=0.7), {table}.sample(frac=0.3)"],
        ]
        for line in self.random.choice(ways):
            self.run(line)

    def stack(self):
        first, second = self.pair or [self.some_table(), self.some_table()]
        stacked = self.new_name()
        line = self.run(f"{stacked} = pd.concat([{first}, {second}])")
        if self.ids(first) & self.ids(second):
            self.resamplings.append(line)
        if self.random.random() < 0.6:
            self.random.choice([self.scale, self.fill])(stacked)
            one, other = self.pair = [self.new_name(), self.new_name()]
            self.run(f"{one}, {other} = {stacked}[: len({first})], {stacked}[len({first}) :]")

    def filter(self):
        table = self.some_table()
        ways = [
            f"{table}[{table}.c > 0.1]",
            f"{table}.dropna()",
            f"{table}.sample(frac=1)",
            f"{table}.sort_values('c')",
        ]
        self.run(f"{table} = {self.random.choice(ways)}")

    def resample(self):
        table = self.some_table()
        self.resamplings.append(self.run(f"{table} = {table}.sample(frac=1.5, replace=True)"))
        self.names[table]["seen"] |= 1

    def scale(self, table=None):
        table = table or self.some_table()
        self.learn(
            table,
            f"s = StandardScaler().fit({table}[['a', 'b']])",
            "{0}[['a', 'b']] = s.transform({0}[['a', 'b']])",
        )

    def fill(self, table=None):
        table = table or self.some_table()
        self.learn(table, f"middle = {table}['a'].median()", "{0}['a'] = {0}['a'].fillna(middle)")

    def learn(self, table, learning, applying):
        self.learnings.append((self.run(learning), self.ids(table)))
        bits = int(np.bitwise_or.reduce(self.names[table]["seen"])) & ~1 | 1 << len(self.learnings)
        for name in self.pair if self.pair and self.random.random() < 0.5 else [table]:
            if len(self.names[name]):
                self.run(f"{name} = {name}.copy()")
                self.run(applying.format(name))
                self.names[name]["seen"] |= bits

    def fit_and_score(self):
        """The lines at which a finding of each code would be true."""
        train, test = self.pair
        if self.random.random() < 0.2:
            train = self.some_table()
        if min(len(self.names[train]), len(self.names[test])) < 20:
            return None
        self.run(f"train, test = {train}, {test}")
        fit = self.run("model = LinearRegression().fit(train[['a', 'b']], train['y'])")
        score = self.run("model.score(test[['a', 'b']], test['y'])")
        fitted, held = self.ids(train), self.ids(test)
        leaks = set()
        for bit, (line, learned) in enumerate(self.learnings, 1):
            reaches = any((self.names[name]["seen"] & (1 << bit)).any() for name in (train, test))
            if reaches and learned & held:
                leaks.add(("learning", line))
        if fitted & held:
            leaks |= {("overlap", line) for line in (fit, score, *self.resamplings)}
        if self.names[test].index.has_duplicates or (self.names[test]["seen"] & 1).any():
            leaks |= {("resampled", line) for line in self.resamplings}
        return leaks


KINDS = {"LK1": "learning", "LK201": "overlap", "LK202": "overlap", "LK203": "overlap", "LK204": "resampled"}


def judge(seeds):
    """The false alarms, and how many programs leak and are reported."""
    false_alarms, counts = [], Counter()
    for seed in seeds:
        pipeline = Pipeline(seed)
        if pipeline.leaks is None:
            continue
        code = "\n".join(pipeline.lines)
        found = {(KINDS.get(f.code) or KINDS.get(f.code[:3]), f.place.line) for f in lint({"a.py": code})}
        false_alarms += [(seed, alarm, code) for alarm in found - pipeline.leaks]
        counts["programs"] += 1
        counts["findings"] += len(found)
        if any(kind != "resampled" for kind, _ in pipeline.leaks):
            counts["leaky"] += 1
            counts["found"] += bool(found)
    return false_alarms, counts


if __name__ == "__main__":
    alarms, totals = judge(range(int(sys.argv[1])))
    for alarm in alarms:
        print(*alarm, sep="\n")
    print(f"{len(alarms)} false alarms, and {totals['found']} of {totals['leaky']} leaky programs found")
    print(f"in {totals['programs']} programs with {totals['findings']} findings")
