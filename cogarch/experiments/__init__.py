"""Learning schedules and their reports."""
