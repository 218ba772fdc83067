"""The AirSAS data set: its download, and its files to pings."""
