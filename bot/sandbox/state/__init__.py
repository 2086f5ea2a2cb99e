"""What the sandbox holds, its git repositories included."""
