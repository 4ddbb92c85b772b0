"""What the linter knows about libraries, read from TOML files."""

from leaklint.catalog.entries import CatalogError, Entry
from leaklint.catalog.lookup import Catalog

__all__ = ["Catalog", "CatalogError", "Entry"]
