# Named, ordered presets that recipes can cite (`kernels: paper`), and the defaults.
# Entry points say what is installed; only this file says what is used, so installing
# a plugin never changes the result of an existing recipe.
presets:
  kernels:
    paper: [linear, polynomial, rbf, sigmoid, laplace, multiquadric, rational_quadratic, spherical, spline, wave, circular]
    libsvm: [linear, polynomial, rbf, sigmoid]
  meta_features:
    paper: [statistical, complexity, landmarking, model_based, structural]
  learners:
    paper: [br, lp, clr, ilc, mlknn]
  selectors:
    paper: [relief, ig, chi]
  classifiers:
    paper: [ib1, naive_bayes, c45, ripper, random_forest]

defaults:
  kernels: paper
  meta_features: paper
  classifiers: random_forest
  # The meta-features of `recommend`; and what it uses if a component is named, or a base lacks those.
  forecast: [statistical, rehearsal]
  recommender: {meta_features: [statistical, kernel_landmarking], selector: none, learner: {br: {base: random_forest}}}
  autosvc: {experiment: grid, meta_features: sketch, baseline: rbf}
