"""The `select` statement and its built-in methods."""
