"""Stored models and their files, promotion, export and import."""
