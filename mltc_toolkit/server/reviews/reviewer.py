"""Who is at work, and where."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reviewer:
    #: As it was typed. Empty if the visitor has given none.
    name: str
    #: The page makes these up. They tell two people of one name apart, and one person's tabs.
    browser: str = ""
    tab: str = ""

    @property
    def key(self) -> str:
        """`Anna` and `anna` are one person."""
        return self.name.casefold()

    @property
    def seat(self) -> str:
        """What holds a record: a browser or, for a script, the name."""
        return self.browser or self.key

    def is_called(self, name: str) -> bool:
        return name.casefold() == self.key
