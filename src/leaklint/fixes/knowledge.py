"""The contents of `libraries.toml`."""

from __future__ import annotations

from pathlib import Path
from types import SimpleNamespace

import tomli

KNOWN = SimpleNamespace(**tomli.loads(Path(__file__).with_name("libraries.toml").read_text(encoding="utf-8")))
