"""Users' files to chips."""
