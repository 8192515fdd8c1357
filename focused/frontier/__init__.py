"""The URLs of a crawl, the evidence about them, and whose turn it is."""
