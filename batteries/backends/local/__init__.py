"""Answers from an open model on this machine. It is a real model, but not Jev.

    backend = local.load("")                            # the default: a small embedding model
    backend = local.load("facebook/bart-large-mnli")    # an entailment model, with the `local` extra

They cost nothing, so they have no cache, and none of their answers can be taken for Jev's.
"""

from batteries.backends.base import Backend
from batteries.backends.local import embedding, entailment, hub
from batteries.backends.local.similarity import Similarity, bare_nouls
from batteries.backends.local.zero_shot import ZeroShot
from batteries.design.battery import Battery

DEFAULT_MODEL = embedding.MODEL


def is_embedding(name: str) -> bool:
    """Tell whether a name or folder is the embedding model. Any other is taken for an entailment model."""
    return name.strip() in ("", DEFAULT_MODEL) or hub.is_copy(name.strip(), embedding.FILES)


def is_at_hand(name: str) -> bool:
    """Tell whether a model can be loaded without a download. Nothing is sent."""
    files = embedding.FILES if is_embedding(name) else entailment.files()
    return hub.find(name.strip() or DEFAULT_MODEL, files) is not None


def load(name: str, on_progress: hub.OnProgress = hub.no_progress) -> Backend:
    """Make a backend of a model, by its name on Hugging Face or its folder, downloading it if need be."""
    if is_embedding(name):
        return Similarity(embedding.load(name.strip() or DEFAULT_MODEL, on_progress))
    return ZeroShot(entailment.load(name.strip(), on_progress))


def advice(name: str, battery: Battery) -> str | None:
    """Say which of a battery's questions the model can only guess at, and what would help."""
    keys = bare_nouls(battery) if is_embedding(name) else []
    if not keys:
        return None
    listed = ", ".join(keys) if len(keys) <= 8 else f"{', '.join(keys[:8])}, …"
    return (
        f"Without examples, this model can only tell whether a record is on a Noul's topic. Add a few that are true "
        f"and a few that are false to: {listed}."
    )
