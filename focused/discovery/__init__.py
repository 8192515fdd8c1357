"""Pages that no link leads to: sitemaps, feeds and search forms."""
