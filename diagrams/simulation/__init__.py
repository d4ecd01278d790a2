"""Running compiled models in this process."""
