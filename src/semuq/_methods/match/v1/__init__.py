"""`match`: compare what texts assert, word by word. `docs/match.md` describes the method."""

from semuq._methods.match.v1.method import Match

__all__ = ["Match"]
