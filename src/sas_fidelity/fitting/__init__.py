"""The parameters with which a simulator comes closest to the measurements."""
