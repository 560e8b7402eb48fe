# The comparison of Xu (Pattern Recognition 47, 2014), on eight Mulan benchmarks. See docs/multilabel.md.
#
#     kernrec fetch multilabel DIR
#     kernrec run examples/xu.yaml --data-dir DIR --out OUT
#
# It takes about five CPU minutes.
# Stop it at any time; the same command goes on where it was. To test your own learner, add it to `learners`.
seed: 0
steps:
  - multilabel_study:
      learners: [rank_cvmz, rank_cvm, rank_svmz, rank_svm, bp_mll, mlknn, rf_pct]

      # His protocol was not seen. Here three folds of each training file choose among these values.
      tune_for: accuracy
      tune_folds: 3
      tune:
        rank_cvmz: &kernel_machine
          # Widths are relative to the spread of the rows, so one list serves every benchmark.
          kernel: [{rbf: {width: 0.5}}, {rbf: {width: 0.7}}, {rbf: {width: 1}}, {rbf: {width: 2}}, {rbf: {width: 4}}]
          C: [1, 4, 16, 64]
        rank_cvm: *kernel_machine
        rank_svmz: *kernel_machine
        rank_svm: *kernel_machine
        bp_mll: {learning_rate: [0.05, 0.01, 0.002]}
        mlknn: {k: [3, 5, 10, 20]}
        rf_pct: {max_features: [sqrt, 0.1, 0.3]}

      notes:
        - >-
          Xu reports, on 12 data sets, that Rank-CVMz is competitive on these six measures, runs 83 times faster
          than Rank-CVM on average, and has slightly fewer support vectors.
        - >-
          Rank-CVMz, Rank-CVM and Rank-SVMz are reconstructions. All four kernel machines are solved here by
          coordinate descent, where he used Frank-Wolfe.
