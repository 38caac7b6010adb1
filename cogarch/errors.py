class CogarchError(Exception):
    """A fault that the user can mend. Its message says what, where and how, and needs no traceback."""
