"""The only ways out of an account's network: the gate, named ports, and the supervisor's own services."""
