"""What `work` does for each kind of order."""
