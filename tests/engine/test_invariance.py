import ast
from random import Random

import pytest
from cases import SCRIPTS, expectations, lint, without_marks
from rewrites import REWRITES


@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_rewrite_that_keeps_the_meaning_keeps_the_findings(rewrite):
    tried, changed = 0, []
    for case in SCRIPTS:
        if files := rewrite(ast.parse(without_marks(case)), Random(case.name)):
            tried += 1
            found = sorted(finding.code for finding in lint(files))
            if found != sorted(code for _, code in expectations(case)):
                changed.append((case.name, found))
    assert tried >= 30
    assert changed == []
