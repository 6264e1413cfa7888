"""Tokens to terms, counts and sequences, through the statements in `sql/features/`."""

from pipeline.extras import defer_import

# SciPy touches every part of NumPy, and these two would be most of its time to import.
defer_import("numpy.f2py")
defer_import("numpy.testing")
