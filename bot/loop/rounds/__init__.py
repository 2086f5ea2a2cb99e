"""Building, reviewing and what comes between them."""
