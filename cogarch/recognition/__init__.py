"""Finds and identifies taught objects. `Recognizer` and the assistant's actors both run this code."""
