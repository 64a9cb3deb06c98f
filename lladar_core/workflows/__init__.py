"""The four workflows, each beside its own steps, and what they share."""
