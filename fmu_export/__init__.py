"""Export blocks and diagrams as FMI 2.0 FMUs."""
