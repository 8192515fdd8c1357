"""The Scrapy side of the crawler: thin adapters over `focused.crawl`. No other package imports Scrapy."""
