"""One entry point for each stage of dvc.yaml."""
