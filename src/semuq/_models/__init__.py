"""Turn text into evidence: vectors, token tables and entailment."""
