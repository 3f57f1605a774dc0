"""Ants build ever shorter tours of the travelling salesman."""
