"""Follows values backwards through the record, to prove what a repair relies on.

`case` is one leak, with the file's `trace` of reads and writes and each column's `history`. A `teacher` gives
a step its training rows: from `counterparts`, through `parameters`, by cutting its own (`training_rows`), or
by an `early_split`. `chain` finds the `steps` that can move behind a split. `fits` and `applicability` say
what may be applied again, and `later_code` what must not change. `spelling` writes later code with earlier
variables.
"""
