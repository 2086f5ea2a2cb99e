"""Each module takes a loop's state of its version to the next. They use plain dicts, and none of today's models."""
