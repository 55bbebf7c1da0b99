"""The hook that coding agents call, and its place in their settings."""
