"""`match`: compare what texts assert, word by word. `docs/match.md` describes the method."""

from semuq._methods.match.method import Match

__all__ = ["Match"]
