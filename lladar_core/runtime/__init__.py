"""What runs while a command does: the model, concurrency, the console and secrets."""
