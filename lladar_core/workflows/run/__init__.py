"""From a dataset to trials."""
