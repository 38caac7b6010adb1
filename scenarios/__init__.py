"""The scenarios that run by name."""
