"""What a fill did and what a frame lacks: as tables, text, HTML and plots."""
