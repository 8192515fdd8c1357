"""The collection as a search engine: index, link analysis, queries and hot spots."""
