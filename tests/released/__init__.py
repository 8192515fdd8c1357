"""What earlier releases stored, which every later one must open. `write.py` says how to add a release's."""
