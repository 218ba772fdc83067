"""What every stage shares: the parameters, the folders, the plan, and how an output is put together."""
