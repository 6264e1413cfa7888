"""The stages, in the order that data passes them: read, load, text, features, models, train, score."""

__version__ = "0.1.0"
