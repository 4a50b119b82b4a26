"""How far other texts support each sentence and word of a text: samples of it, or passages."""

from semuq._methods.match.v2.claims.passages import Grounder
from semuq._methods.match.v2.claims.samples import Claims, Comparison
from semuq._methods.match.v2.claims.support import Words

__all__ = ["Claims", "Comparison", "Grounder", "Words"]
