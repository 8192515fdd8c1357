"""Learning from each fetch, and keeping the links' priorities in step."""
