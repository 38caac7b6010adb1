"""Listening, and what sentences mean."""
