"""The paper's study: data sets, LLMs and seeds in; tables and figures out."""
