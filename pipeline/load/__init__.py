"""Puts a file's rows in the warehouse as documents, each of them once."""
