"""The ways to spend a turn of search: on the whole tree, on dives, or on neighbourhoods."""
