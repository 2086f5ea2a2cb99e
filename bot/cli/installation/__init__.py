"""What an installation is made of, for `init`, `setup` and `doctor`. Start at `requirements.py`."""
