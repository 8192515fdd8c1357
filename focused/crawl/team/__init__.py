"""One crawl on many workers. Nothing here is loaded by a crawl that runs alone."""
