"""Names that are right or wrong as a whole: an address, a path, a name in code, "C++", "A-"."""

import re

from semuq._methods.match.v2.exact.values import Value

# What gives one away. The searches start at a symbol, and so pass quickly over plain prose.
_INSIDE = re.compile(
    r"[._@/](?:(?<=\w\w\.)[a-z]{2}|(?<=[^\W_][_@])[^\W_]|(?<![\w<*)\]]/)(?<=/)[a-z]+/)", re.ASCII
)
_SIGNED = re.compile(r"[-−+#](?:(?<=\b[A-Z].)|(?<=\b[A-Z]{2}.))(?:(?<=\+)\+|(?![-\w]))")
_BEFORE = re.compile(r"[\w.@/:~+-]*\Z", re.ASCII)
_AFTER = re.compile(r"[\w.@/:~+%?=&#-]*", re.ASCII)
_LEAD = re.compile(r"(?:https?://)?(?:www\.)?[.~/]*")
_EDGES = "._:?#-"
_LONGEST = 80  # characters before the symbol


def find_literals(text: str) -> list[Value]:
    found, end = [], 0
    while inside := _INSIDE.search(text, end):
        before = _BEFORE.search(text, max(inside.start() - _LONGEST, end), inside.start())
        after = _AFTER.match(text, inside.start())
        assert before and after
        written, end = before[0] + after[0], after.end()
        start, written = end - len(written.lstrip(_EDGES)), written.strip(_EDGES)
        key = _LEAD.sub("", written.lower(), 1).rstrip("/")
        found.append(Value(start, start + len(written), "literal", key))
    for sign in _SIGNED.finditer(text):
        start = sign.start() - 1 - text[max(sign.start() - 2, 0) : sign.start() - 1].isalpha()
        key = text[start : sign.end()].replace("−", "-")
        found.append(Value(start, sign.end(), "literal", key))
    return found
