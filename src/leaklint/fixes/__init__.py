"""Repairs leaks.

`proposing` finds a repair for each leak of one analysis, and `checking` lints the result. Below them,
`repairs` says what to change, `slicing` asks the record what that relies on, `reading` finds the code in the
text, and `editing` writes it. Nothing is imported here, so that showing fixes needs no LibCST.
"""
