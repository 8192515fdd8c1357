"""The step that every kind of crawl repeats: lease a URL, judge its page, store it, learn from it, end the lease."""
