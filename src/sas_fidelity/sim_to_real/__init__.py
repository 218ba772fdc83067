"""What a target classifier loses by training on simulated chips in place of measured ones."""
