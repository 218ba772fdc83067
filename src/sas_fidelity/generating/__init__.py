"""Training sets: a recipe's chips as a folder, and that folder as a data set."""
