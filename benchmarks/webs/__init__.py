"""Generated webs whose on-topic pages are known, so that a crawl can be scored offline."""
