"""Looks after the record: proving it, and erasing from it."""
