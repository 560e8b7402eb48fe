"""The values of `method`. They stand alone, so that the command's help needs no NumPy."""

METHODS = ("auto", "svm", "learned")
