"""A second, rough reading of training loops, which goes by names and by plain dependence.

The interpreter needs a whole chain to report a choice: rows, network, prediction, score and decision.
Research code nearly always breaks one link. This reading needs only a loop that trains, a number that is
made in it from something called test, and a choice that the number controls. It can show a leak, and never
that there is none.
"""
