# Builds the knowledge base that kernrec ships for regression, from a folder with a manifest:
#
#     kernrec run examples/knowledge-regression.yaml --data-dir DIR --out OUT
#
# Stop it at any time; the same command goes on where it was. See docs/knowledge.md.
steps:
  - knowledge:
      task: regression
      meta_features: [statistical, rehearsal]
      experiments:
        labels:
          kernels: paper
          repeats: 10
          folds: 10
          max_rows: 2000
          # The two scores that decide the applicable sets lose no digits.
          keep: {rmse: 23, cost: 23, mae: 10, support_vectors: 10}
