"""From a syntax tree and a table to a fitted pipeline."""
