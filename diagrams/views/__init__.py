"""Pictures and tables of diagrams and results."""
