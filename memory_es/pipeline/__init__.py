"""Runs, their schedule, and the extractors that do their thinking."""
