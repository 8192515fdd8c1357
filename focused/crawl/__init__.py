"""The crawl itself, with no network and no Scrapy: what to fetch, and what to make of each response."""
