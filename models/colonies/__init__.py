"""Colonies with their own objectives compete for the same links."""
