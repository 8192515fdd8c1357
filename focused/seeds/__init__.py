"""The seed finder: search engines, and the queries that a topic puts to them."""
