"""Looks after the record: proving it, correcting it, and erasing from it."""
