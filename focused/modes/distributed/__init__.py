"""One crawl on many workers, through Redis. A crawl that runs alone loads none of this."""
