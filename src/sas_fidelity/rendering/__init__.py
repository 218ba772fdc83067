"""Scenes to images, and to the masks of their targets."""
