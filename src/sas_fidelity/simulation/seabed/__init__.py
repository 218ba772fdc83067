"""The rough interface: its points, their texture, and the routes that sum them."""
