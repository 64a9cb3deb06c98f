"""From knowledge to a dataset."""
