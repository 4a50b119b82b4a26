"""Answers that a program acts on: JSON, tool calls, SQL, code and literals."""

from semuq._methods.match.v2.structured.measure import measure_structured
from semuq._methods.match.v2.structured.options import Malformed, StructuredOptions, TooLarge
from semuq._methods.match.v2.structured.parts import Part, structured_parts

__all__ = [
    "Malformed",
    "Part",
    "StructuredOptions",
    "TooLarge",
    "measure_structured",
    "structured_parts",
]
