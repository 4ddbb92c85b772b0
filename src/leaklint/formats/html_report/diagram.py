"""Draws a finding's route as SVG, in the user's names and line numbers."""

from __future__ import annotations

from itertools import pairwise
from pathlib import PureWindowsPath
from typing import NamedTuple

from leaklint.core.findings import Finding, Place
from leaklint.formats.html_report.markup import text
from leaklint.formats.html_report.routes import Edge, Node, Route, route_of

_WIDTH, _HEIGHT = 146, 44
_COLUMN, _ROW = 168, 72
_MARGIN = 2
_DETOUR = 22
_MOST_CHARACTERS = 20

_HEAD = (
    '<marker id="{}-head" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="9" markerHeight="9" '
    'markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>'
)
ARROWHEADS = f'<svg id="arrowheads" aria-hidden="true">{_HEAD.format("rows")}{_HEAD.format("leak")}</svg>'
"""All of a page's diagrams share these."""


class _Box(NamedTuple):
    left: int
    top: int

    @property
    def right(self) -> int:
        return self.left + _WIDTH

    @property
    def bottom(self) -> int:
        return self.top + _HEIGHT

    @property
    def centre(self) -> int:
        return self.left + _WIDTH // 2

    @property
    def middle(self) -> int:
        return self.top + _HEIGHT // 2


def diagram(finding: Finding) -> str:
    route = route_of(finding)
    if route is None:
        return ""
    boxes = _layout(route)
    leak = list(pairwise(route.leak))
    arrows = {edge: _path(boxes[edge[0]], boxes[edge[1]], edge in route.edges) for edge in route.edges + leak}
    detours = _DETOUR if len(route.lanes) == 1 and not set(leak) <= set(route.edges) else 0
    width = max(box.right for box in boxes.values()) + _MARGIN
    height = max(box.bottom for box in boxes.values()) + _MARGIN + detours
    shapes = [
        *(_arrow(edge, path, edge in leak, edge in route.edges) for edge, path in arrows.items()),
        *(_node(node, box, finding, route) for node, box in boxes.items()),
    ]
    return (
        f'<figure><svg viewBox="0 0 {width} {height}" width="{width}" role="img" '
        f'aria-label="{route.caption}">{"".join(shapes)}</svg>'
        f"<figcaption>{route.caption}</figcaption></figure>"
    )


def _layout(route: Route) -> dict[Node, _Box]:
    """A second lane leaves the first at the split, and meets it again at the score."""
    main, *others = route.lanes
    boxes = {node: _Box(_MARGIN + column * _COLUMN, _MARGIN) for column, node in enumerate(main)}
    for start, *between, _end in others:
        for column, node in enumerate(between, 1):
            boxes[node] = _Box(boxes[start].left + column * _COLUMN, _MARGIN + _ROW)
    return boxes


def _path(start: _Box, end: _Box, carries_rows: bool) -> str:
    if start.left == end.left:
        return f"M{start.centre} {start.top}V{end.bottom}"
    if start.top < end.top:
        return f"M{start.centre} {start.bottom}V{end.middle - 8}H{end.left}"
    if start.top > end.top:
        if end.left < start.left:
            return f"M{start.left} {start.middle + 8}H{end.centre}V{end.bottom}"
        lane = start.middle + (8 if carries_rows else -8)
        return f"M{start.right} {lane}H{end.centre}V{end.bottom}"
    if carries_rows:
        return f"M{start.right} {start.middle}H{end.left}"
    return f"M{start.centre - 30} {start.bottom}v{_DETOUR}H{end.centre}V{end.bottom}"


def _arrow(edge: Edge, path: str, leaks: bool, carries_rows: bool) -> str:
    kinds = ("leak" if leaks else "rows") + ("" if carries_rows else " stray")
    return f'<path class="{kinds}" data-edge="{" ".join(edge)}" d="{path}"/>'


def _node(node: Node, box: _Box, finding: Finding, route: Route) -> str:
    title, name = _words(node, finding)
    places = (step.place for step in finding.trace if step.stage == node)
    place = finding.place if node == route.fault else next(places, None)
    # A finding about a table has an empty place.
    is_code = place and (place.end_line, place.end_column) != (1, 1)
    line = _line_of(place) if place and is_code and node != "source" else None
    heading, detail = (f"{title}, {line}", name) if name and line else (title, name or line)
    shown = detail if not detail or len(detail) <= _MOST_CHARACTERS else f"{detail[: _MOST_CHARACTERS - 1]}…"
    words = f'<text x="{box.centre}" y="{box.top + (18 if shown else 26)}">{heading}</text>'
    if detail and shown:
        words += f'<text class="name" x="{box.centre}" y="{box.top + 35}">{text(shown)}</text>'
        words += f"<title>{text(detail)}</title>" if shown != detail else ""
    return (
        f'<g class="{node}{" fault" if node == route.fault else ""}">'
        f'<rect x="{box.left}" y="{box.top}" width="{_WIDTH}" height="{_HEIGHT}" rx="6"/>{words}</g>'
    )


def _words(node: Node, finding: Finding) -> tuple[str, str | None]:
    flow = finding.flow
    side = "folds" if flow.in_folds else "side"
    words: dict[Node, tuple[str, str | None]] = {
        # The rest of a path says little, and the rest of a URL may hold a key.
        "source": ("source", flow.source and PureWindowsPath(flow.source.partition("?")[0]).name),
        "step": ("step", None),
        "split": ("split", None),
        "training": (f"training {side}", None),
        "held": (f"held-out {side}", None if flow.in_folds else flow.held_out),
        "fit": ("model", flow.model),
        "score": ("score" if flow.is_scored else "prediction", None),
    }
    return words[node]


def _line_of(place: Place) -> str:
    return f"cell {place.cell}:{place.line}" if place.cell else f"line {place.line}"
