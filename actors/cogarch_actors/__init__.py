"""The built-in actors."""
