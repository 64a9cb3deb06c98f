"""Finds and loads skills and plugins."""
