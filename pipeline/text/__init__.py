"""Cleans texts and splits them into tokens, in polars."""
