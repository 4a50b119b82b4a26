"""What is exact in a text: numbers, amounts, dates, formulas and the option that it chooses."""

from semuq._methods.match.v2.exact.literals import find_literals
from semuq._methods.match.v2.exact.results import final_results
from semuq._methods.match.v2.exact.scan import find_values
from semuq._methods.match.v2.exact.values import Value, rival_values, same_value

__all__ = ["Value", "final_results", "find_literals", "find_values", "rival_values", "same_value"]
