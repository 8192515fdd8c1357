"""Writes a crawl in the formats that other tools read. Every writer streams, and returns how much it wrote."""
