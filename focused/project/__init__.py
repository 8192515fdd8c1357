"""Where a project keeps its topics, models and crawls, and how a stored crawl is opened."""
