"""A crawl's data folder, and the pages in it."""
