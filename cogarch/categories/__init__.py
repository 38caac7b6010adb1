"""Categories of objects, from images."""
