"""`.github/humanize.yml`: its keys, and how it is read and edited."""
