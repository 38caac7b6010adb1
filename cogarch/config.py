"""Types that settings share."""

from typing import Annotated, Literal

from msgspec import Meta

Config = Literal["default", "paper"]  # the best that we can make, or the method as published
Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0)]
Seconds = Annotated[float, Meta(gt=0)]
