"""`match@1`: compare what texts assert, word by word. Released, so nothing here may change."""

from semuq._methods.match.v1.method import Match

__all__ = ["Match"]
