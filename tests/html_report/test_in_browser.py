"""The page in headless Chromium. This needs the `browser` extra, and `chromium` or LEAKLINT_TEST_BROWSER."""

import os
import re
import shutil
from importlib.util import find_spec

import pytest
from samples import EVALUATE, IMPORTS, LEAKY, LOAD, SEVERE, program

NAMED = os.environ.get("LEAKLINT_TEST_BROWSER")
BROWSER = NAMED or (find_spec("playwright") and shutil.which("chromium"))
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not BROWSER, reason="needs Chromium and the `browser` extra"),
]

BEHIND = """element => {
    const colour = it => getComputedStyle(it).backgroundColor;
    let behind = element;
    while (colour(behind) === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
    return [getComputedStyle(element).color, colour(behind)];
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def show(browser, project):
    """Opens the report on some files, and checks afterwards that it asked for nothing and broke no policy."""
    requests, complaints = [], []
    context = browser.new_context(offline=True)
    context.on("request", lambda request: requests.append(request.url))
    context.on("console", lambda message: complaints.append(message.text))
    address = (project.root / "report.html").as_uri()

    def open_report(files):
        project.write(files)
        project.run("--format", "html", "--output-file", "report.html", "--jobs", "1")
        page = context.new_page()
        page.goto(address)
        return page

    yield open_report
    context.close()
    assert (requests, complaints) == ([address], [])


def luminance(colour):
    channels = [int(channel) / 255 for channel in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_source_and_names_stay_text(show):
    markup = "</code><img src=x.png><script>document.title=1</script> &amp; größe 😀"
    name = "<b onclick='x'>&lt;.py" if os.name == "posix" else "&lt;.py"
    line = f"X = StandardScaler().fit_transform(X)  # {markup}"
    page = show({name: program(f"{line}\n").replace("rows.csv", "<i>.csv")})
    assert page.locator(".line").first.inner_text() == line
    assert page.locator(".file h2").inner_text() == name
    assert page.locator(".source .name").text_content() == "<i>.csv"
    assert page.locator("img, script, i, [onclick]").count() == 0


def test_text_is_legible_in_light_and_dark(show):
    page = show({"a.py": LEAKY, "b.py": SEVERE, "c.py": "def ("})
    for scheme, is_dark in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        assert (luminance(page.locator("body").evaluate(BEHIND)[1]) < 0.1) == is_dark
        pairs = page.eval_on_selector_all(
            "h3, li, a, th, mark, .badge, .remark, figcaption", f"all => all.map({BEHIND})"
        )
        assert len(pairs) > 20
        for pair in pairs:
            dark, light = sorted(map(luminance, pair))
            assert (light + 0.05) / (dark + 0.05) >= 4.5, (scheme, pair)
        strokes = {
            page.locator(f"path.{kind}").first.evaluate("it => getComputedStyle(it).stroke")
            for kind in ("leak", "rows")
        }
        assert len(strokes - {"none"}) == 2


def test_long_names_stay_inside_their_boxes_and_a_narrow_page(show):
    source = LEAKY.replace("X_test", "X_test" + "W" * 200).replace("rows", "W" * 200)
    page = show({f"{'w' * 100}.py": source})
    spills = """boxes => boxes.filter(box => box.getBBox().width > box.firstChild.getBBox().width).length"""
    assert page.locator("figure g").count() == 7
    assert page.eval_on_selector_all("figure g", spills) == 0
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_500_findings_can_be_filtered_by_rule_and_reached_by_file(show):
    fills = "".join(f"X['c{n}'] = X['c{n}'].fillna(X['c{n}'].mean())\n" for n in range(10))
    files = {f"fill{n:02}.py": IMPORTS + LOAD + fills + EVALUATE for n in range(49)}
    page = show(files | {f"select{n}.py": SEVERE for n in range(10)})
    shown = "all => all.filter(it => it.checkVisibility()).length"
    assert page.locator("#rules tbody td:last-child").all_inner_texts() == ["500", "490", "10"]
    assert page.eval_on_selector_all("article", shown) == page.locator("figure").count() == 500

    page.locator("#files").get_by_text("fill30.py").click()
    assert -1 < page.locator(".file:target h2").bounding_box()["y"] < page.viewport_size["height"]
    assert page.locator(".file:target h2").inner_text() == "fill30.py"

    page.check("#only-LK102")
    counts = [page.eval_on_selector_all(kind, shown) for kind in ("article", ".file", "#files tbody tr")]
    assert counts == [10, 10, 10]
    page.get_by_label("All rules").check()
    assert page.eval_on_selector_all("article", shown) == 500
