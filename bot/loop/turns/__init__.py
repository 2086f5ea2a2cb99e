"""A turn's life, from what must hold before it starts to what happens when it is lost."""
