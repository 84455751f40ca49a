"""An --out that is the module which the command read. Only what changed is written: the rest is the user's."""

from pathlib import Path

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.cli.common import is_among, tell
from batteries.design.battery import Battery
from batteries.formats.load import file_and_name
from batteries.formats.original import Original, open_original


def original_at(out: Path | None, place: Path) -> Original | None:
    """Read the module at FILE or FILE.py:NAME as it is now, if `out` is that module."""
    path, identifier = file_and_name(place)
    return open_original(path, identifier) if out and path.suffix.lower() == ".py" and is_among(out, place) else None


def patch_in_place(place: Path, original: Original, battery: Battery) -> None:
    """Patch a module whole or not at all. A battery that cannot go into it is saved beside it."""
    from batteries.formats.exports import save_battery
    from batteries.formats.patch import make_patch
    from batteries.workflows.originals import write_patch

    path, patch = file_and_name(place)[0], make_patch(original, battery)
    try:
        if patch.left:
            raise BadInput(f"{path.name} cannot be patched, so it is as it was. {' '.join(patch.left)}")
        write_patch(patch, path)
    except BadInput as error:
        taken = [each.stem for each in path.parent.glob("*.json")]
        rescued = path.with_name(f"{unused_name(f'{path.stem}_result', taken)}.json")
        save_battery(battery, rescued)
        raise BadInput(f"{error} The result is in {rescued}.") from None
    names = " and ".join(name or path.name for name in patch.changed)
    tell(f"Patched {names}, and left the rest as it was." if names else f"{path.name} needed no change.")
    for note in patch.notes:
        tell(note)
