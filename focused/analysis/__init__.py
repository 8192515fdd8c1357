"""Bytes to pages: text, links and directives."""
