"""The commands. Each parses, calls the API and prints. Only `cli.py` imports these."""
