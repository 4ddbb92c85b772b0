"""`%load_ext leaklint`: lints the cells of a live session in the order in which they ran."""

from leaklint.ipython.extension import load, unload, wait

__all__ = ["load", "unload", "wait"]
