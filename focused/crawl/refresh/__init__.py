"""Keeping a collection current."""
