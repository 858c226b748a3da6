"""The model-side arithmetic, on plain NumPy arrays. Nothing here knows the language."""
