"""Whether the repository's own CI would give the builder's code a secret, a write token or an OIDC token."""
