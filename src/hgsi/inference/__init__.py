"""Running trained models over sequences."""
