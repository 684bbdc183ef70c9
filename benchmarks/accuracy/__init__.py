"""The checks of model-accuracy."""
