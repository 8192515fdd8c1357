"""How likely a page, or the target of a link, is to be on topic."""
