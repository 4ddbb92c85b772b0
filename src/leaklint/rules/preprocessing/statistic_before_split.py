"""LK103: a hand-written statistic is computed across training and held-out rows."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.engine.evaluations.study import Study
from leaklint.rules.leak import Leak
from leaklint.rules.preprocessing.learned_step import LearnedStep
from leaklint.rules.preprocessing.mistakes import mistakes


def check(study: Study) -> Iterator[Leak]:
    for mistake in mistakes(study, _fires, in_tuning_too=False):
        step = mistake.step
        message = f"{step.name} is computed over {step.rows_seen}, along with the training rows"
        yield mistake.leak("LK103", message, site=step.learning.site.whole_statement())


def _fires(step: LearnedStep) -> bool:
    # Inputs that are scaled anew for a forecast spoil no score.
    arrives = step.feeds_training or step.mark.use != "scale" or bool(step.evaluation.scores)
    return step.is_hand_written and not step.uses_labels and step.saw_training_rows and arrives
