from typing import Literal

Config = Literal["default", "paper"]  # the best that we can make, or the method as published
