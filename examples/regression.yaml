# yaml-language-server: $schema=../docs/recipe.schema.json
#
# kernrec run examples/regression.yaml
#
# The target is a number: how far diabetes has progressed after a year.
# For your own table, write for example:  data: {path: houses.csv, target: price, task: regression}
data: {sklearn: diabetes, task: regression}
steps:
  - fit:        # choose a model, and measure its errors on rows that had no part in it
      model: out/diabetes.kernrec
      report: out/diabetes.html
  - predict:    # these are the training rows, so a warning says that this step's figures are too good
      model: out/diabetes.kernrec
      interval: 0.9
      output: out/diabetes.csv
