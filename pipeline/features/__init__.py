"""Tokens to terms, counts and sequences, through the statements in `sql/features/`."""
