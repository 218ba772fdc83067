"""Bodies on the interface. A shape is one module here, and one line of `placing.SHAPES`."""
