from pathlib import Path

import pytest
from cases import CASES, expectations, report_on, without_marks


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_case(case):
    paths = sorted(case.rglob("*.py")) if case.is_dir() else [case]
    names = {path.relative_to(case).as_posix() if case.is_dir() else "script.py": path for path in paths}
    files = {name: without_marks(path) for name, path in names.items()}
    report, thorough = report_on(files), report_on(files, shortcuts=False)
    findings = report.findings
    assert (thorough.findings, thorough.unchecked) == (findings, report.unchecked)

    unexpected, missed = list(findings), []
    for name, path in names.items():
        for line, code in expectations(path):
            matching = [
                finding
                for finding in unexpected
                if finding.code == code
                and Path(finding.place.path).as_posix().endswith(f"/project/{name}")
                and finding.place.line <= line <= finding.place.end_line
            ]
            if matching:
                unexpected.remove(matching[0])
            else:
                missed.append((name, line, code))
    assert (missed, [(each.code, each.place.line) for each in unexpected]) == ([], [])
