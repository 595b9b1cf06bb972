"""Runs jubilant tests on Squall, with pytest --squall. Nothing here is for a test to import."""
