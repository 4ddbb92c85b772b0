"""Follows values backwards through the record, to prove what a repair relies on.

`case` is one leak, with the file's `trace` of reads and writes and each column's `history`. A `teacher` gives
a step its training rows: from `counterparts`, through `parameters`, or by cutting its own (`training_rows`).
`chain` finds the `steps` that can move behind a split. `fits` and `applicability` say what may be applied
again, and `spelling` writes later code with earlier variables.
"""
