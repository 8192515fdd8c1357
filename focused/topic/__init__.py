"""A topic's folder: seeds, samples and options, read as people save them."""
