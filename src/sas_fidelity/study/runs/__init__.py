"""From chips to trained networks, run records and findings."""
