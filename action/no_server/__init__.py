"""What jobs do only when there is no server: read the state branch, push for the conductor, and wake it."""
