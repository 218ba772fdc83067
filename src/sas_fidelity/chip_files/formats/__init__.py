"""One small reader for each format in which users keep chips."""
