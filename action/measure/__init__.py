"""What `deliver` finds in git objects, for the gates to judge."""
