"""What can be told from a model's name."""

import re

_VERSION = re.compile(r"(?<![a-z\d])v?(\d+([.-]\d+)+|\d{8})(?![a-z\d])", re.IGNORECASE)
_JEV_RELEASE = re.compile(r"(.*[/-])?jev-\d{1,3}([.-]\d{1,3}){1,2}")


def is_alias(model: str) -> bool:
    """Tell whether a name may stand for another model tomorrow, as `jev-latest` and any without a version may."""
    return model.endswith(("latest", "preview")) or not _VERSION.search(model)


def is_jev_release(model: str) -> bool:
    """Tell whether a name is that of a release of Jev, which can be asked for wherever a reply gives it."""
    return bool(_JEV_RELEASE.fullmatch(model))
