"""Shows what a script or command line would delete. It runs none of the code."""
