"""Attention, hands, outlines, features and tracking."""
