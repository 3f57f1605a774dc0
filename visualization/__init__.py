"""Draws scenes and tables. It names no particular model."""
