"""Answers that a program acts on: JSON, tool calls, SQL, code and literals."""

from semuq._methods.match.v2.structured.measure import measure_structured
from semuq._methods.match.v2.structured.options import StructuredOptions

__all__ = ["StructuredOptions", "measure_structured"]
