"""Figures and reports. The console and the HTML files show the same ones."""
