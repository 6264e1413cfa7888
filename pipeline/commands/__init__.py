"""The commands. Each parses, calls one pipeline function and prints. Only `cli.py` imports these.

They import the pipeline inside their bodies, so that `--help` and each command load no more than
they use.
"""
