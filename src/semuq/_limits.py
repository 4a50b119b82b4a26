"""Stated limits on input. Past one, the row or request is refused before any work is done."""

MAX_SAMPLES = 2048
MAX_TEXT_CHARS = 1_000_000
MAX_LINE_BYTES = 64 * 2**20
MAX_NESTING = 64
