"""Turns files, as people save them, into batches of rows and rejects."""
