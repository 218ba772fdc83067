"""The study: its parameters, conditions, sets of scenes, runs and optional studies."""
