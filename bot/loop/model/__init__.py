"""The data that decisions read and write."""
