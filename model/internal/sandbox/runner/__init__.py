"""Runs a charm's hooks inside the sandbox, on Python 3.8 or later and with the standard library alone."""
