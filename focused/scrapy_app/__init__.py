"""The Scrapy side of the crawler: thin adapters over the engine and the modes. No other package imports Scrapy."""
