"""The templates of the model cards."""
