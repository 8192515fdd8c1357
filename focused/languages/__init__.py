"""What is known of each language: its name, how to tell it, and the words that sentences and pages are read by."""
