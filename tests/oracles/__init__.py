"""Each method as docs/methods.md states it: slow, literal, and sharing no code with pdfill.

An oracle takes a `Sheet`, and perhaps new rows, and returns the filled rows. A gap is None, and
stays None where the method has no answer.
"""
