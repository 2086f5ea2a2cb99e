"""Text from users and agents, made safe to show."""
