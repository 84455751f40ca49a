"""The tools of Hearthside, a fictional home assistant. Battery Designer reads this file, and never runs it."""

from enum import Enum, IntEnum
from typing import Literal

Room = Literal["kitchen", "lounge", "bedroom", "office", "hall"]


class Brightness(IntEnum):
    OFF = 0
    """Switched off."""
    DIM = 20
    """Low, soft or just enough to see by."""
    HALF = 50
    """Medium, or halfway."""
    FULL = 100
    """Simply on, or as bright as they go."""


class Heating(Enum):
    COMFORT = "comfort"
    """Warm, for when people are there."""
    ECO = "eco"
    """Cooler, to save energy."""
    FROST_GUARD = "frost"
    """Off, except to keep the pipes from freezing."""


def set_lights(
    rooms: list[Room], brightness: Brightness, tone: Literal["warm", "neutral", "cool"] | None = None
) -> None:
    """Switch lights on or off, or dim them.

    Args:
        rooms: The rooms whose lights change.
        brightness: How bright the lights should be.
        tone: The colour of the light, from yellowish to daylight.
    """


def set_heating(
    mode: Heating, floor: Literal["upstairs", "downstairs"] | None = None, hours: Literal[1, 2, 4, 8] | None = None
) -> None:
    """Make the house warmer or cooler.

    Args:
        mode: How warm it should be.
        floor: The one floor to change, rather than the whole house.
        hours: The hours that the setting lasts.
    """


def move_blinds(room: Room, position: Literal["open", "half", "closed"]) -> None:
    """Raise or lower the blinds.

    Args:
        room: The room whose blinds move.
        position: Where the blinds should end up.
    """


def play_music(
    genre: Literal["jazz", "classical", "pop", "rock", "ambient"] | None = None,
    room: Room = "lounge",
    volume: Literal["quiet", "normal", "loud"] = "normal",
) -> None:
    """Play music on a speaker.

    Args:
        genre: The kind of music.
        room: The room to play it in.
        volume: How loud it should be.
    """


def start_vacuum(rooms: list[Room] | None = None, mop: bool = False) -> None:
    """Send the robot out to clean the floors.

    Args:
        rooms: The particular rooms to clean, rather than the whole house.
        mop: Whether to wash the floor as well.
    """


def show_camera(
    camera: Literal["doorbell", "garden", "garage"], when: Literal["live", "last_hour", "overnight"] = "live"
) -> None:
    """Show what a security camera sees, or has recorded.

    Args:
        camera: The camera to look through.
        when: The time to look at.
    """


def report_usage(
    meters: list[Literal["electricity", "gas", "water"]],
    period: Literal["today", "week", "month", "year"] = "week",
    in_money: bool = False,
    top: int = 3,
) -> None:
    """Say how much energy or water the house has used.

    Args:
        meters: The supplies to report on.
        period: The stretch of time to cover.
        in_money: Whether to give the cost rather than the amount.
        top: How many of the hungriest appliances to list.
    """


def add_to_list(item: str, shop: Literal["groceries", "hardware", "pharmacy"] = "groceries") -> None:
    """Put something on a shopping list.

    Args:
        item: What to buy.
        shop: The list that it goes on.
    """


def unlock_door(door: Literal["front", "back", "garage"], relock_minutes: Literal[1, 5, 30] = 5) -> None:
    """Unlock an outside door.

    Args:
        door: The door to unlock.
        relock_minutes: The minutes that it stays unlocked.
    """


def delete_recordings(
    cameras: list[Literal["doorbell", "garden", "garage"]], older_than_days: Literal[0, 7, 30] = 30
) -> None:
    """Erase security camera footage. This cannot be undone.

    Args:
        cameras: The cameras whose footage is erased.
        older_than_days: How old footage must be to go, in days, with 0 for all of it.
    """
