"""The model kinds, the decision that follows any of them, and how a model is kept."""
