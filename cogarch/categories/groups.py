"""Groups of categories. People say "red cup" and never "not green", so negatives come from here."""

from collections.abc import Mapping

import msgspec

COLOUR = "colour"
COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "white", "grey", "black")
PROBABLY = 0.1  # the weight of "not green" for a thing that was only called red: it may be both


class Groups(msgspec.Struct, frozen=True):
    members: Mapping[str, str | None] = {}
    """Each declared category's group. English colour words are in "colour" unless they are put elsewhere."""
    exclusive: Mapping[str, bool] = {}
    """The groups in which nothing has two categories."""

    def of(self, category: str) -> str | None:
        return self.members.get(category) or (COLOUR if category in COLOURS else None)

    def excludes(self, category: str) -> bool:
        return self.exclusive.get(self.of(category) or "", False)

    def completed(self, labels: Mapping[str, float], categories: list[str]) -> list[float]:
        """For each category, what was said, or else what follows: from -1 to +1, and 0 if unknown."""
        named = {self.of(category) for category, label in labels.items() if label > 0} - {None}

        def implied(category: str) -> float:
            if not named or self.of(category) not in named:
                return 0.0
            return -1.0 if self.excludes(category) else -PROBABLY

        return [labels[category] if category in labels else implied(category) for category in categories]
