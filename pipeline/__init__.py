"""The stages that data passes, and the API and the commands over them."""

__version__ = "0.2.0.dev0"
