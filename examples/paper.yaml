# The experiment of Zhang and Song (2015). See docs/study.md.
#
#     kernrec run examples/paper.yaml --out OUT                  # the paper's data sets, from shipped knowledge
#     kernrec run examples/paper.yaml --data-dir DIR --out OUT   # the data sets of DIR's manifest
#
# Stop it at any time; the same command goes on where it was. To test your own component, add it to one
# line below, as in `learners: [clr, my_learner]`. A new kernel or family of meta-features needs --data-dir,
# which `kernrec fetch paper DIR` fills.
seed: 0
steps:
  - study:
      kernels: paper
      measuring: {repeats: 10, folds: 10, cost: work}
      betas: [0.01, 0.10, 0.15]
      validations: [jackknife, families]
      family_folds: 10

      # The headline comparison: every combination of these, with each family alone and all together.
      meta_features: paper
      selectors: relief
      learners: clr
      classifiers: {random_forest: {n_estimators: 10}}

      comparators: [single_label, ali_ksm, mkl_poly, mkl_rbf, default_rbf, best_constant, random, oracle]
      # SimpleMKL runs on fewer rows and repeats, and so do the SVMs that it is compared with.
      sampling: {repeats: 2, max_rows: 600}

      # Each of these in turn takes the place of the first selector, learner or classifier above.
      sensitivity:
        meta_features: [structural, all]
        selectors: [none, ig, chi]
        learners: [br, lp, ilc, mlknn, rank_cvmz]
        classifiers: [ib1, naive_bayes, c45, ripper]

  # The paper's headline over five seeds, by kernrec's rules...
  - study: &headline
      folder: our-rules
      meta_features: structural
      seeds: [0, 1, 2, 3, 4]
      comparators: [single_label, ali_ksm, default_rbf, best_constant, oracle]

  # ...and as the paper's text and its tools, Mulan and Weka, suggest.
  - study:
      <<: *headline
      folder: paper-rules
      single_label_hit: best
      fill_empty: false
      learners: {clr: {ties: mulan}}
      meta_feature_scaling: none
      log_base: e  # the paper gives no base; this is Java's
      # The paper does not say how it set up its SVMs. Other values than these need --data-dir.
      C: 1
      scaling: standard  # or none
