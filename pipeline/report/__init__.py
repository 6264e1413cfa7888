"""Tells people how things stand, and why a text got its label. Reads only the published copy."""
