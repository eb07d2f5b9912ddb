"""Exported Python modules: `writing` makes them, and they import `loading` to read their data."""
