"""Finding and naming taught objects."""
