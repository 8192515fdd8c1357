"""Benchmarks for the crawler."""
