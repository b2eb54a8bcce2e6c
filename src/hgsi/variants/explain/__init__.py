"""One variant or site in depth, and its figure."""
