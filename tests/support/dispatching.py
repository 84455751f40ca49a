"""The tools that the tests of dispatch share."""

FILES = '''
from enum import Enum
from typing import Literal

class Order(Enum):
    NEWEST = 1
    OLDEST = 2

def list_files(kinds: list[Literal["image", "text"]], order: Order = Order.NEWEST, hidden: bool | None = None, limit=9):
    """List files."""

def delete_folder(folder: Literal["tmp", "logs"], note: str):
    """Delete a folder."""
'''
