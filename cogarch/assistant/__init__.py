"""The office assistant's reasoning, apart from its actors."""
