"""How an imputer is pickled, so that any later pdfill can load it."""
