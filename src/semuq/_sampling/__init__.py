"""Get answers from an LLM."""
