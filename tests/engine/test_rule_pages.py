import re
from pathlib import Path

import pytest
from cases import lint

from leaklint.core.codes import RULES

CODE_RULES = [code for code in RULES if not code.startswith("LK7")]


@pytest.mark.parametrize("code", CODE_RULES)
def test_the_examples_that_explain_prints(project, code):
    page = project.run("--explain", code).stdout
    assert page.startswith(f"# {code} {RULES[code].name}\n")
    wrong, right = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    found = [
        [finding.code for finding in lint({"a.py": text}, extend_select=[code])] for text in (wrong, right)
    ]
    assert found == [[code], []]


def test_the_docs_link_every_page():
    docs = Path(__file__).parents[2] / "docs"
    links = dict(re.findall(r"\[(LK\d+)\]\((.*?)\)", (docs / "rules.md").read_text(encoding="utf-8")))
    assert set(links) == set(RULES)
    assert all((docs / link).is_file() for link in links.values())
