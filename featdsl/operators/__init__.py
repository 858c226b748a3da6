"""The built-in operators, a file to a family."""
