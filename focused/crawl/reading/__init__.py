"""A stored crawl as the commands, the UI and the API show it."""
