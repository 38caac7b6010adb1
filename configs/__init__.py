"""Settings that scenarios include."""
