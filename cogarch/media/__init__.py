"""Reading photos, video and sound."""
