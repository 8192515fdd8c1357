"""A stored crawl as the commands, the browser UI and the API show it."""
