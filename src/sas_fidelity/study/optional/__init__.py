"""The studies that are off by default: the diagnosis, the ladder of physics, and transfer."""
