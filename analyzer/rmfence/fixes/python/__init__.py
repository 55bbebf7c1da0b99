"""Rewrites Python to call the helper, and sees to the imports."""
