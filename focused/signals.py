"""The Scrapy signals that a crawl sends; docs/extending.md lists their arguments."""

page_judged = object()
model_refitted = object()
