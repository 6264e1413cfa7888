"""The stages that data passes: read, load, text, features, models, train, score, report, audit."""

__version__ = "0.1.0"
