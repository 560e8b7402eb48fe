# Builds the knowledge base that kernrec ships, from folders of data sets with manifests:
#
#     kernrec run examples/knowledge.yaml --data-dir DIR --out OUT
#
# Stop it at any time; the same command goes on where it was. See docs/knowledge.md.
steps:
  - knowledge:
      meta_features: [paper, kernel_landmarking, ali_smith, sketch, rehearsal]
      experiments:
        # The paper's Algorithm 1, from which `recommend` derives the applicable kernels.
        labels: {kernels: paper, repeats: 10, folds: 10, max_rows: 3000, every_row: [paper]}
        # SimpleMKL for the study, beside the same kernels on the same sample and folds.
        mkl: {kernels: paper, comparators: [mkl_poly, mkl_rbf], repeats: 2, max_rows: 600, collections: [paper]}
        # What AutoSVC draws its shortlists from. Scores are rounded, to keep the file small.
        grid:
          grids:
            - &axes {kernels: paper, widths: [0.4, 1, 2.5], C: [0.3, 3, 30], balanced: [false, true]}
            - {<<: *axes, kernels: [linear, polynomial, rbf, laplace, spline], scalings: [rank, range]}
            - {<<: *axes, kernels: [linear, polynomial, rbf, laplace], scalings: [relevance, whitened]}
          repeats: 1
          folds: 5
          max_rows: 800
          calibrated: true
          keep: {auc: 9, accuracy: 7, brier: 6, cost: 1, support_vectors: 2, work: 1}
