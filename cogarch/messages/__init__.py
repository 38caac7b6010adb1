"""What the assistant's actors and clients write. Boxes and points are pixels of the source frame."""

from cogarch.memory.records import Catalogue, Change, Sighting, StoredView
from cogarch.messages.cameras import ClientFrame, Frame, OfFrame, Source
from cogarch.messages.categories import Categorised, CategoryAnswer, CategoryQuestion
from cogarch.messages.dialogue import Answer, CommandCall, Menu
from cogarch.messages.display import Button, Buttons, Page, Picture
from cogarch.messages.recognition import Detected, Found, Model, Side, Training
from cogarch.messages.scene import Glimpse, Naming, Objects, Select, Selection, Tracked
from cogarch.messages.speech import Attending, Audio, Heard, Utterance
from cogarch.messages.vision import (
    Follow,
    Maps,
    Outlined,
    OutlineWanted,
    Pointing,
    Region,
    Regions,
    TrackBox,
    Tracks,
    Unfollow,
)
from cogarch.spatial import Spatial
from cogarch.vision.hand import Hand
from cogarch.vision.pointing import Aim
from cogarch.vision.view import View

__all__ = [
    "Aim",
    "Answer",
    "Attending",
    "Audio",
    "Button",
    "Buttons",
    "Catalogue",
    "Categorised",
    "CategoryAnswer",
    "CategoryQuestion",
    "Change",
    "ClientFrame",
    "CommandCall",
    "Detected",
    "Follow",
    "Found",
    "Frame",
    "Glimpse",
    "Hand",
    "Heard",
    "Maps",
    "Menu",
    "Model",
    "Naming",
    "Objects",
    "OfFrame",
    "OutlineWanted",
    "Outlined",
    "Page",
    "Picture",
    "Pointing",
    "Region",
    "Regions",
    "Select",
    "Selection",
    "Side",
    "Sighting",
    "Source",
    "Spatial",
    "StoredView",
    "TrackBox",
    "Tracked",
    "Tracks",
    "Training",
    "Unfollow",
    "Utterance",
    "View",
]
