"""The words that features show: explanations, source names and Markdown."""
