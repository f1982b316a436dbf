"""What is shown on the text: colours, hints and lenses."""
