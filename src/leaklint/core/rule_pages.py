"""Each rule's page. It is read as a file, since importing the rules would load the analysis."""

from __future__ import annotations

import os

_PAGES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "rules", "pages")


def rule_page(code: str) -> str:
    with open(os.path.join(_PAGES, f"{code}.md"), encoding="utf-8") as page:
        return page.read()
