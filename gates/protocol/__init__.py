"""What the app and its jobs exchange."""
