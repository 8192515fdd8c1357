"""The frontier that several workers share."""
