"""From labelled documents to a measured model, and from there into production."""
