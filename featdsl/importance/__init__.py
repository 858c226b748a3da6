"""The `importance` statement and its built-in methods."""
