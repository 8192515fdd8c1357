"""The browser UI and its JSON API."""
