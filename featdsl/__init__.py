"""A declarative feature-engineering language."""
