"""Objects that train a model for the user, as Lightning's and Hugging Face's trainers do."""

from __future__ import annotations

from leaklint.engine.domain.values import Frame, Scalar, Tool, Unknown, Value
from leaklint.engine.semantics.calls import Call, invoke
from leaklint.engine.semantics.ml.datasets import data_and_labels
from leaklint.engine.semantics.ml.eval_sets import watch, watched_sets
from leaklint.engine.semantics.ml.library_objects import update_settings
from leaklint.engine.semantics.ml.models import fit_model, predict
from leaklint.engine.semantics.ml.scoring import record_score


def trainer(call: Call) -> Value:
    """A method of an object that trains or evaluates a model on datasets, given now or when it was made."""
    machine, owner = call.machine, call.receiver
    if not isinstance(owner, Tool):
        return Unknown()
    if call.get("model"):
        update_settings(machine, owner, {"model": call.given["model"]})
    stage = call.facts.method or "fit"
    data = call.get("data")
    if data is None or machine.own_method(data, "train_dataloader"):
        data = _trainer_data(call, owner, "data" if stage == "fit" else "watched", stage)
    features, labels = data_and_labels(machine, data, None)
    if not features:
        return Scalar()
    if stage == "fit":
        fit_model(machine, owner, features, labels, call.site)
        sets = watched_sets(machine, call.get("watched") or _trainer_data(call, owner, "watched", "validate"))
        return Scalar(watch(call, owner, sets))
    predictions = predict(machine, owner, features, call.site)
    return (
        Frame(predictions)
        if stage == "predict"
        else record_score(machine, predictions.marks, labels, call.site)
    )


def _trainer_data(call: Call, owner: Tool, role: str, stage: str) -> Value | None:
    """Data from the trainer's own settings, or from the hooks of a data module or of the model."""
    if given := owner.content.settings.get(role):
        return given
    hook = {"fit": "train", "validate": "val"}.get(stage, stage) + "_dataloader"
    for holder in (call.get("datamodule"), call.get("data"), owner.content.settings.get("model")):
        if holder and call.machine.own_method(holder, hook):
            if call.machine.own_method(holder, "setup") and stage == "fit":
                invoke(call.machine, holder, "setup", Scalar())
            return invoke(call.machine, holder, hook)
    return None
