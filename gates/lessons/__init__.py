"""The lessons file, and which lessons a turn is given."""
