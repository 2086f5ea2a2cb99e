"""A plan in parts: what the series decides, and what it asks of each part."""
