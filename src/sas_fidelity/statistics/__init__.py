"""One bank of named statistics of a chip, for the verdict, the gap, fitting and the diagnosis."""
