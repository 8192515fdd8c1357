"""Which link comes next: the priorities in the frontier, and the lessons that the link model takes from each fetch."""
