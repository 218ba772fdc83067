"""From outside files and parameters to pings, chips and composites."""
