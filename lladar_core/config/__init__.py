"""Flags, config files and options."""
