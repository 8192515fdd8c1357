"""`focused mine`: cuts a topic out of web archives, one file at a time, on many processes or machines."""
