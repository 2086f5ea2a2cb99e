"""The stand-in for GitHub Actions."""
