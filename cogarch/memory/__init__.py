"""What was taught, in SQLite."""

from cogarch.memory.database import default_folder
from cogarch.memory.memory import Memory
from cogarch.memory.names import clean_name, name_key
from cogarch.memory.records import Catalogue, Change, KnownObject, Lesson, Sighting, StoredView

__all__ = [
    "Catalogue",
    "Change",
    "KnownObject",
    "Lesson",
    "Memory",
    "Sighting",
    "StoredView",
    "clean_name",
    "default_folder",
    "name_key",
]
