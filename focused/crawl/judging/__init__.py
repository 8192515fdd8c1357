"""Whether a page is an item: its score, its copies, and the shelf that items stand on."""
