"""`leaklint-lsp` over standard input and output. Starting it takes a while, so a test is a whole scene."""

import asyncio
import subprocess
import sys

import pytest
from editor import connected
from lsprotocol import types
from processes import SLOW, assert_ends_early, busy_child
from samples import CALLER, CLEAN, EVALUATE, HELPER, IMPORTS, LEAKY, LOAD, SCALE, SEVERE, UNFOLLOWED, program

FIT = "StandardScaler().fit_transform(X)"
SKIPPED = "not-analysed"


@pytest.fixture
async def editor(project):
    async with connected(project.root) as editor:
        yield editor


async def test_a_finding_has_its_trace_and_its_page_and_follows_the_text(editor, project):
    editor.open("train.py", LEAKY)
    (found,) = await editor.shows("train.py", "LK101")
    assert (editor.text_at("train.py", found.range), found.severity) == (
        FIT,
        types.DiagnosticSeverity.Warning,
    )
    assert "Split first" in found.message
    assert [editor.text_at(step.location.uri, step.location.range) for step in found.related_information] == [
        "train_test_split(X, y)",
        "model.score(X_test, y_test)",
    ]

    document = types.TextDocumentIdentifier(editor.uri("train.py"))
    on, off = [
        await editor.client.text_document_hover_async(types.HoverParams(document, position))
        for position in (found.range.start, types.Position(0, 0))
    ]
    assert (on.contents.value, off) == (project.run("--explain", "LK101").stdout, None)

    editor.replace("train.py", SCALE, "")
    await editor.shows("train.py")
    editor.open("untitled:Untitled-1", SEVERE)
    (found,) = await editor.shows("untitled:Untitled-1", "LK102")
    assert found.severity == types.DiagnosticSeverity.Error
    editor.close("untitled:Untitled-1")
    await editor.shows("untitled:Untitled-1")
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-32"])
async def test_columns_are_in_the_clients_units(project, encoding):
    async with connected(project.root, encoding) as editor:
        odd_lines = "\ufeff# \u2028 \x85\n\f\n"
        editor.open("größe 1.py", (odd_lines + program(f"é = '😀'; {SCALE}")).replace("\n", "\r\n"))
        (found,) = await editor.shows("größe 1.py", "LK101")
        assert editor.text_at("größe 1.py", found.range) == FIT
        editor.apply((await editor.actions("größe 1.py", found.range))["Silence"])
        await editor.shows("größe 1.py")
        assert "\r\n# leaklint: ignore[LK101]\r\né = " in editor.texts[editor.uri("größe 1.py")]
        editor.replace("größe 1.py", FIT, "X; X['a'] = X['a'] - X['a'].mean()")
        await editor.shows("größe 1.py", "LK103")


async def test_half_typed_code_keeps_the_findings_and_is_linted_once_typing_rests(editor):
    editor.open("train.py", LEAKY)
    await editor.shows("train.py", "LK101")
    editor.replace("train.py", LOAD, f"{LOAD}\nprint(len(\n")
    found, problem = await editor.shows("train.py", "LK101", SKIPPED)
    assert editor.text_at("train.py", found.range) == FIT
    assert (editor.text_at("train.py", problem.range), problem.message) == (
        "print(len(",
        "syntax error: this file was skipped",
    )

    published = []

    class Recording(dict):
        def __setitem__(self, uri, diagnostics):
            published.append(diagnostics)
            super().__setitem__(uri, diagnostics)

    editor.client.diagnostics = Recording()
    for _ in range(30):
        editor.replace("train.py", "len(", "len( ")
    editor.replace("train.py", f"len({' ' * 30}", ")")
    await editor.shows("train.py", "LK101")
    assert len(published) < 5


async def test_modules_count_saved_or_not(editor, project):
    project.write({"helper.py": HELPER})
    editor.open("train.py", CALLER)
    (found,) = await editor.shows("train.py", "LK101")
    editor.texts[editor.uri("helper.py")] = HELPER
    origin = found.related_information[0].location
    assert (editor.text_at("train.py", found.range), editor.text_at(origin.uri, origin.range)) == (
        "prepare(X)",
        "StandardScaler().fit_transform(rows)",
    )
    assert list(await editor.actions("train.py", found.range)) == ["Silence"]

    editor.open("helper.py", HELPER)
    await editor.shows("helper.py", "LK101")
    editor.replace("helper.py", "StandardScaler().fit_transform(rows)", "rows")
    await asyncio.gather(editor.shows("train.py"), editor.shows("helper.py"))
    editor.close("helper.py")
    await editor.shows("train.py", "LK101")


async def test_settings_apply_and_their_errors_are_shown(editor, project):
    def save(settings):
        project.write({"leaklint.toml": settings})
        event = types.FileEvent(editor.uri("leaklint.toml"), types.FileChangeType.Changed)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    editor.open("old/train.py", LEAKY)
    for settings in ('ignore = ["LK101"]', 'exclude = ["old"]'):
        save("")
        await editor.shows("old/train.py", "LK101")
        save(settings)
        await editor.shows("old/train.py")
    save("selct = []")
    (problem,) = await editor.shows("old/train.py", SKIPPED)
    assert problem.message.startswith("leaklint.toml: unknown key `selct`")
    assert [it.method for it in editor.registered] == [types.WORKSPACE_DID_CHANGE_WATCHED_FILES]


async def test_a_notebook_is_linted_across_its_cells(editor):
    cells = {
        "cell:text": "# Study",
        "cell:load": IMPORTS + LOAD,
        "cell:scale": f"%%time {SCALE}",
        "cell:end": EVALUATE,
    }
    editor.open_notebook("study.ipynb", cells)
    (found,) = await editor.shows("cell:scale", "LK101")
    assert editor.text_at("cell:scale", found.range) == FIT
    assert {step.location.uri for step in found.related_information} == {"cell:end"}

    editor.splice_cells("study.ipynb", 1, added={"cell:new": "x = 1\nprint(x"})
    (problem,) = await editor.shows("cell:new", SKIPPED)
    assert editor.text_at("cell:new", problem.range) == "print(x"
    editor.splice_cells("study.ipynb", 1, removed=["cell:new"])
    await editor.shows("cell:new")

    editor.apply((await editor.actions("cell:scale", found.range))["Silence"], "study.ipynb")
    await editor.shows("cell:scale")
    assert editor.texts["cell:scale"] == f"%%time X = {FIT}  # leaklint: ignore[LK101]\n"


async def test_repairs_apply_in_a_script_and_across_cells(editor, project):
    project.write({"train.py": LEAKY})
    editor.open("train.py", LEAKY)
    (found,) = await editor.shows("train.py", "LK101")
    assert await editor.actions("train.py", types.Range(types.Position(0, 0), types.Position(0, 0))) == {}
    editor.apply((await editor.actions("train.py", found.range))["Fix"])
    await editor.shows("train.py")
    project.run("--fix")
    assert editor.texts[editor.uri("train.py")] == project.read("train.py") != LEAKY

    editor.open_notebook("study.ipynb", {"cell:scale": IMPORTS + LOAD + SCALE, "cell:end": EVALUATE})
    (found,) = await editor.shows("cell:scale", "LK101")
    editor.apply((await editor.actions("cell:scale", found.range))["Fix"], "study.ipynb")
    await editor.shows("cell:scale")
    assert "transform(X_test)" in editor.texts["cell:end"]


async def test_jupyterlabs_copy_of_a_notebook_stands_for_the_notebook(editor, project):
    project.write({"work/helper.py": HELPER})
    editor.open(".virtual_documents/work/study.ipynb", CALLER)
    (found,) = await editor.shows(".virtual_documents/work/study.ipynb", "LK101")
    editor.apply((await editor.actions(".virtual_documents/work/study.ipynb", found.range))["Silence"])
    await editor.shows(".virtual_documents/work/study.ipynb")


async def test_the_editor_is_told_what_was_checked_and_what_was_not(editor, project):
    project.write({"strict/leaklint.toml": "strict = true"})
    for name, severity in (("auto.py", "Information"), ("strict/auto.py", "Error")):
        editor.open(name, UNFOLLOWED)
        (gap,) = await editor.shows(name, "not-checked")
        assert (editor.text_at(name, gap.range)[:9], gap.severity.name) == ("SVC().fit", severity)
    editor.open("train.py", CLEAN)
    await editor.shows("train.py")
    at_fit = types.HoverParams(types.TextDocumentIdentifier(editor.uri("train.py")), types.Position(7, 10))
    hover = await editor.client.text_document_hover_async(at_fit)
    assert "LogisticRegression is scored on `X_test`, from a random split" in hover.contents.value


async def test_a_slow_file_holds_up_no_other_and_is_dropped_on_close_and_on_exit(project):
    async with connected(project.root) as editor:
        editor.open_notebook("slow.ipynb", {"cell:slow": SLOW})
        worker = await asyncio.to_thread(busy_child, editor.server_pid)
        editor.open_notebook("study.ipynb", {"cell:leaky": LEAKY})
        await editor.shows("cell:leaky", "LK101")
        assert worker.is_running()
        editor.close_notebook("slow.ipynb", "cell:slow")
        await asyncio.to_thread(assert_ends_early, worker)

        editor.open("slow.py", SLOW)
        worker = await asyncio.to_thread(busy_child, editor.server_pid)
        ending = asyncio.create_task(asyncio.to_thread(assert_ends_early, worker))
    await ending


def test_without_pygls_the_command_says_what_to_install():
    hide = "import sys; sys.modules['pygls'] = None; import leaklint.lsp.__main__"
    result = subprocess.run([sys.executable, "-c", hide], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert 'pip install ".[lsp]"' in result.stderr


async def test_a_client_without_versioned_edits_gets_plain_ones(tmp_path):
    async with connected(tmp_path, document_changes=False) as editor:
        editor.open("train.py", LEAKY)
        [diagnostic] = await editor.shows("train.py", "LK101")
        actions = await editor.actions("train.py", diagnostic.range)
        assert [(it.edit.document_changes, list(it.edit.changes)) for it in actions.values()] == [
            (None, [editor.uri("train.py")])
        ] * 2
